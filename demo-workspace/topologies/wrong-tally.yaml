apiVersion: swarmkit/v1
kind: Topology
metadata:
  name: wrong-tally
  version: 1.0.0
  description: A pre_synthesis check catches a bad result before it is summarised.
agents:
  root:
    id: lead
    role: root
    model: { provider: scripted }
    prompt: { system: Have the stock counted and then answer. }
    output_schema: schemas/answer.json
    children:
      - id: counter
        role: worker
        archetype: researcher
        prompt: { system: Count the stock in each depot. }
        skills: [stock-list]
governance:
  decision_skills:
    - { id: consistent, trigger: pre_synthesis, scope: lead, config: { max_retries: 1 } }

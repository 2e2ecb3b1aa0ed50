apiVersion: swarmkit/v1
kind: Topology
metadata:
  name: off-topic
  version: 1.0.0
  description: A pre_input check refuses the request, and no agent is paid for.
agents:
  root:
    id: helpdesk
    role: root
    model: { provider: scripted }
    prompt: { system: Answer questions about the service. }
    output_schema: schemas/answer.json
governance:
  decision_skills:
    - { id: on-topic, trigger: pre_input, scope: helpdesk, config: { max_retries: 0 } }

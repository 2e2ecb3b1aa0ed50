apiVersion: swarmkit/v1
kind: Topology
metadata:
  name: failing-claim
  version: 1.0.0
  description: A worker makes up a figure. It outlasts two revisions of the report, and is flagged.
agents:
  root:
    id: coordinator
    role: root
    model: { provider: scripted }
    prompt:
      system: Have your workers gather facts, then report only what the facts support.
    # While the demo is open, lower "maximum" to 0.5 in this file, and save.
    output_schema: schemas/report.json
    children:
      - id: metrics
        role: worker
        archetype: researcher
        prompt: { system: Report what the dashboards show. }
        skills: [dashboard]
      - id: tickets
        role: worker
        archetype: researcher
        prompt: { system: Report what the support queue shows. }
        skills: [support-queue]
governance:
  decision_skills:
    - { id: on-topic, trigger: pre_input, scope: coordinator, config: { max_retries: 0 } }
    - { id: consistent, trigger: pre_synthesis, scope: coordinator, config: { max_retries: 1 } }
    - { id: claims-hold, trigger: post_output, scope: coordinator, config: { max_retries: 2 } }

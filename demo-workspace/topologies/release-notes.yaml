apiVersion: swarmkit/v1
kind: Topology
metadata:
  name: release-notes
  version: 1.0.0
  description: A run that passes cleanly.
agents:
  root:
    id: writer
    role: root
    model: { provider: scripted }
    prompt: { system: Report what the release changed and give the evidence. }
    output_schema: schemas/report.json
    skills: [benchmarks]
governance:
  decision_skills:
    - { id: cited-numbers, trigger: post_output, scope: writer, config: { max_retries: 1 } }

apiVersion: swarmkit/v1
kind: Topology
metadata:
  name: mapped-verdict
  version: 1.0.0
  description: The same validator with its vocabulary mapped, so its objection counts.
agents:
  root:
    id: clerk
    role: root
    model: { provider: scripted }
    prompt: { system: Write up the order. Deliveries go to Dock 4. }
    output_schema: schemas/answer.json
governance:
  decision_skills:
    - { id: order-is-valid, trigger: post_output, scope: clerk, config: { max_retries: 1 } }

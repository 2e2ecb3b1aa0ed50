apiVersion: swarmkit/v1
kind: Topology
metadata:
  name: unmapped-verdict
  version: 1.0.0
  description: A validator says "valid is false", which is no verdict, so the run is unverified.
agents:
  root:
    id: clerk
    role: root
    model: { provider: scripted }
    prompt: { system: Write up the order. Deliveries go to Dock 4. }
    output_schema: schemas/answer.json
governance:
  decision_skills:
    - { id: order-validator, trigger: post_output, scope: clerk, config: { max_retries: 1 } }

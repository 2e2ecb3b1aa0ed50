apiVersion: swarmkit/v1
kind: Topology
metadata:
  name: research
  version: 0.1.0
  description: One analyst reports findings, and every figure must be in its evidence.
agents:
  root:
    id: analyst
    role: root
    # `scripted` plays replies/research.yaml. Name a real provider and model when you are ready.
    model: { provider: scripted, name: script }
    prompt:
      system: Answer from the facts in the request. Beside each claim, quote the evidence for it.
    # The first gate: the answer's shape.
    output_schema: schemas/findings.json
governance:
  decision_skills:
    # The second gate: what the answer says.
    - id: cited-numbers
      trigger: post_output
      scope: analyst
      config:
        max_retries: 1

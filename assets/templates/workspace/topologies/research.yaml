apiVersion: swarmkit/v1
kind: Topology
metadata:
  name: research
  version: 0.1.0
  description: One analyst reports findings, and every value must come from a source.
agents:
  root:
    id: analyst
    role: root
    # `scripted` plays replies/research.yaml. Name a real provider and model when you are ready.
    model: { provider: scripted, name: script }
    prompt:
      system: Look up the facts before you answer. Beside each claim, quote the evidence for it.
    skills: [build-log]
    # The first gate: the answer's shape.
    output_schema: schemas/findings.json
governance:
  decision_skills:
    # The second gate: each figure, date and id must be in the input, the prompt or a tool's result.
    - id: sourced
      trigger: post_output
      scope: analyst
      config:
        max_retries: 1

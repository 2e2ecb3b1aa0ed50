apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: grounded
  name: Grounded
  description: Asks a model whether each claim follows from its evidence.
category: decision
outputs:
  type: object
  required: [verdict, confidence, reasoning]
  properties:
    verdict: { type: string, enum: [pass, fail, needs-revision] }
    confidence: { type: number }
    reasoning: { type: string }
    flagged_items: { type: array, items: { type: string } }
implementation:
  type: llm_prompt
  prompt: |
    Does each claim follow from the evidence beside it? Leave the figures to another check.
    If one does not, tell the agent what to change.
provenance: { authored_by: vendor_published, version: 1.0.0 }

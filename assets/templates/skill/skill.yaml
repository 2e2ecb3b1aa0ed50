apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: "__name__"
  name: "__name__"
  description: __description__
category: decision
__body__
outputs:
  type: object
  required: [verdict, confidence, reasoning]
  properties:
    verdict: { type: string, enum: [pass, fail, needs-revision] }
    confidence: { type: number, minimum: 0, maximum: 1 }
    reasoning: { type: string }
    flagged_items: { type: array, items: { type: string } }
provenance:
  authored_by: derived_from_template
  version: 0.1.0

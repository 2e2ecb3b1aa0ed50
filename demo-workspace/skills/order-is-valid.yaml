apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: order-is-valid
  name: Order is valid
  description: Runs the validator, then maps its vocabulary.
category: decision
outputs:
  type: object
  required: [verdict, confidence, reasoning]
  properties:
    verdict: { type: string, enum: [pass, fail, needs-revision] }
    confidence: { type: number }
    reasoning: { type: string }
implementation:
  type: composed
  strategy: sequential
  composes: [order-report, valid-means-pass]
provenance: { authored_by: vendor_published, version: 1.0.0 }

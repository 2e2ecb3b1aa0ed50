apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: claims-hold
  name: Claims hold
  description: A tool checks the figures, a model the wording, and both must pass.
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
  strategy: parallel-consensus
  composes: [cited-numbers, grounded]
provenance: { authored_by: vendor_published, version: 1.0.0 }

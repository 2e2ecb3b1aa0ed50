apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: order-validator
  name: Order validator
  description: A validator with its own vocabulary, bound as if it gave verdicts.
category: decision
outputs:
  type: object
  required: [verdict, confidence, reasoning]
  properties:
    verdict: { type: string, enum: [pass, fail, needs-revision] }
    confidence: { type: number }
    reasoning: { type: string }
implementation:
  type: llm_prompt
  prompt: 'Does the order have a delivery address? Reply {"valid": true or false, "message": why}.'
provenance: { authored_by: vendor_published, version: 1.0.0 }

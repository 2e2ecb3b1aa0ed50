apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: on-topic
  name: On topic
  description: Refuses a request that is not about the service, before any agent runs.
category: decision
outputs:
  type: object
  required: [verdict, confidence, reasoning]
  properties:
    verdict: { type: string, enum: [pass, fail, needs-revision] }
    confidence: { type: number }
    reasoning: { type: string }
    suggested_response: { type: string }
implementation:
  type: llm_prompt
  prompt: Pass a request about our web service, its releases or its customers. Fail any other.
provenance: { authored_by: vendor_published, version: 1.0.0 }

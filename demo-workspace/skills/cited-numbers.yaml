apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: cited-numbers
  name: Cited numbers
  description: Holds each claim's numbers to its evidence, and the evidence to the sources.
category: decision
outputs:
  type: object
  required: [verdict, confidence, reasoning]
  properties:
    verdict: { type: string, enum: [pass, fail, needs-revision] }
    confidence: { type: number }
    reasoning: { type: string }
implementation:
  type: mcp_tool
  server: checks
  tool: cited-numbers
provenance: { authored_by: vendor_published, version: 1.0.0 }

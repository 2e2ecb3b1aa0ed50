apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: valid-means-pass
  name: Valid means pass
  description: Turns a "valid" field into a verdict.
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
  tool: map-verdict
  arguments: { field: valid, pass: [true], fail: [false], reasoning_field: message }
provenance: { authored_by: vendor_published, version: 1.0.0 }

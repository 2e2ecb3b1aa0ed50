apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: support-queue
  name: Support queue
  description: Looks up how many tickets each subject has.
category: capability
implementation:
  type: mcp_tool
  server: checks
  tool: look-up
  arguments: { file: data/support-queue.txt }
provenance: { authored_by: vendor_published, version: 1.0.0 }

apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: stock-list
  name: Stock list
  description: Looks up what each depot holds.
category: capability
implementation:
  type: mcp_tool
  server: checks
  tool: look-up
  arguments: { file: data/stock-list.txt }
provenance: { authored_by: vendor_published, version: 1.0.0 }

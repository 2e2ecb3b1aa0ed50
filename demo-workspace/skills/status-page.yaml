apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: status-page
  name: Status page
  description: Looks up a component's state.
category: capability
implementation:
  type: mcp_tool
  server: checks
  tool: look-up
  arguments: { file: data/status-page.txt }
provenance: { authored_by: vendor_published, version: 1.0.0 }

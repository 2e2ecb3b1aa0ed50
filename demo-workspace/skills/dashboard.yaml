apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: dashboard
  name: Dashboard
  description: Looks up the service's measurements.
category: capability
implementation:
  type: mcp_tool
  server: checks
  tool: look-up
  arguments: { file: data/dashboard.txt }
provenance: { authored_by: vendor_published, version: 1.0.0 }

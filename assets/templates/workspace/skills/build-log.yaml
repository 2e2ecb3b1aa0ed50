apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: build-log
  name: Build log
  description: Looks up how long builds take.
category: capability
implementation:
  type: mcp_tool
  server: checks
  tool: look-up
  arguments: { file: data/builds.txt }
provenance: { authored_by: derived_from_template, version: 0.1.0 }

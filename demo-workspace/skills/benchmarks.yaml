apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: benchmarks
  name: Benchmarks
  description: Looks up the timings before and after the release.
category: capability
implementation:
  type: mcp_tool
  server: checks
  tool: look-up
  arguments: { file: data/benchmarks.txt }
provenance: { authored_by: vendor_published, version: 1.0.0 }

apiVersion: swarmkit/v1
kind: Workspace
metadata:
  id: demo
  name: demo
  description: Every model's words are scripted in replies/. Every gate, tool and retry is real.
memory: { enabled: false }
mcp_servers:
  - id: checks # gatewatch's own MCP server: checks that need no model, and look-ups in data/
    transport: stdio
    command: [gatewatch, checks]

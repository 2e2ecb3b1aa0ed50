apiVersion: swarmkit/v1
kind: Workspace
metadata:
  id: demo
  name: demo
  description: Every model's words are scripted in replies/. Every gate, tool and retry is real.
memory: { enabled: false }
mcp_servers:
  - id: checks # gatewatch's own MCP server of decidable checks
    transport: stdio
    command: [gatewatch, checks]

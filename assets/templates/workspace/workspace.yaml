apiVersion: swarmkit/v1
kind: Workspace
metadata:
  id: starter
  name: Starter workspace
memory: { enabled: false }
mcp_servers:
  # The built-in checks, and `look-up`. `gatewatch checks --help` lists them.
  - id: checks
    transport: stdio
    command: [gatewatch, checks]

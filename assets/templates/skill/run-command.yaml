implementation:
  type: mcp_tool
  server: checks
  tool: run-command
  arguments:
    # Its command is set in workspace.yaml: gatewatch checks --program "__name__=COMMAND"
    program: "__name__"
constraints:
  timeout_seconds: 600

implementation:
  type: mcp_tool
  server: checks
  tool: sourced

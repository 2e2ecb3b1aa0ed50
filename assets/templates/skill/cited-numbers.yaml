implementation:
  type: mcp_tool
  server: checks
  tool: cited-numbers

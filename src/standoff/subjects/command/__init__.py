"""`--agent-cmd`: the user's own program as a subject, with its tools served over MCP."""

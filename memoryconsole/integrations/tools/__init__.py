"""The tools that a model calls, over MCP or through an adapter."""

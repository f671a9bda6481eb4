"""OAuth for MCP: how a person connects an assistant by signing in, with no key to copy."""

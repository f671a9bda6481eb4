"""The Model Context Protocol over streamable HTTP: stateless, with plain JSON answers."""

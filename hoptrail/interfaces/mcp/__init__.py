"""A knowledge base as an MCP server."""

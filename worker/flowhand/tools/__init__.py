"""What a model or a user can run: the catalogue, its policy, built-in tools and MCP servers."""

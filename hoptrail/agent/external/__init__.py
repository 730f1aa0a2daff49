"""Sources outside the knowledge base, which `tools=` offers to a model."""

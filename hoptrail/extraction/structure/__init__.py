"""A document's sections, table captions and chunks."""

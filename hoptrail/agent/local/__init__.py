"""The reasoner that needs no key: a parser, a cross-encoder, a span reader and fitted graders."""

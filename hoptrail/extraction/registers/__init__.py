"""A user's own tables of entities or relations."""

"""A contract as numbered clauses, defined terms and sentences, and what kind of clause each sentence is."""

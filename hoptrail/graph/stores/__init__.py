"""What answers Cypher, and the guard in front of it."""

"""Values and errors that every part shares."""

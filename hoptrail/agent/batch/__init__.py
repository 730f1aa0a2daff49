"""Many questions under one cap on their cost."""

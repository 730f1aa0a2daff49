"""The API, a file for each screen. Each route is one call of `KnowledgeBase`, or a job that makes it."""

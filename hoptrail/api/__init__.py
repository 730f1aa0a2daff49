"""`KnowledgeBase` and its methods, a file for each group."""

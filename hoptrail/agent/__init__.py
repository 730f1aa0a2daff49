"""The loop that answers a question, its tools, and the reasoners that steer it."""

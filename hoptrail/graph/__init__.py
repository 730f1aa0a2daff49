"""The graph: a projection of the record, with its entities resolved and its facts placed in time, and its stores."""

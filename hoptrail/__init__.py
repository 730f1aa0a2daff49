"""hoptrail answers multi-hop questions over your documents, with a quote for every hop."""

"""From a file to blocks, chunks, mentions and facts."""

"""The names and the grammar of a sentence, as the rules see them."""

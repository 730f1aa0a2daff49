"""The reasoner that is a language model: one conversation that searches, reads, grades and answers."""

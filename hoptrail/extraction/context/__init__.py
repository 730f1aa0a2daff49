"""What a document as a whole says about its parts: its kind, subject and date, and the terms that it defines."""

"""What contracts provide: their terms as amended, their dates, and how two documents differ."""

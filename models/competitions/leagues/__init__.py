"""League seasons: which matches count, the table, what is left to play, and how it may end."""

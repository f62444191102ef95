"""Each command: its arguments, and the order of its work."""

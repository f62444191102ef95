"""Output folders: which files are ours, and replacing those together or not at all."""

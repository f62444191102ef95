"""Self-contained HTML pages: the answer first, then the evidence. Their words are in templates/."""

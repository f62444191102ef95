"""What a competition's format says, the files that hold formats, and which one applies."""

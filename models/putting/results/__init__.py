"""What a putting fit says: predictions, strokes gained and skill."""

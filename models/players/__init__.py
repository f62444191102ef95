"""Golfers' skill across events, from round scores or strokes gained."""

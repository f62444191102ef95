"""The spatial putting model of Yousefi (2013), and strokes gained from it."""

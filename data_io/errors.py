"""The error that every reader raises for bad input."""


class DataError(ValueError):
    """Input that cannot be used. The message names the file, the row, the value and the remedy."""

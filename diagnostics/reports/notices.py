"""The kinds of notice that a page shows."""


class Understood(str):
    """A notice that says what the data were read as, which a page lists apart from warnings."""

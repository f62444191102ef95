"""Names that a page, a plot or a template could mistake for something else."""

AWKWARD = ["<script>alert(1)</script>", "$x^$", "浦和", "_hidden", "{{ 7 * 7 }}", "W" * 60]


def with_awkward_names(table, columns):
    """The table with the first few names in `columns` replaced by `AWKWARD`."""
    names = dict(zip(table[columns[0]].unique(), AWKWARD, strict=False))
    return table.assign(**{column: table[column].replace(names) for column in columns})

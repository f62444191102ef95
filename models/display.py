"""How specs and fits show in Jupyter."""

from html import escape
from typing import Any


def html_table(title: str, rows: dict[str, Any]) -> str:
    """A two-column table for Jupyter."""
    cells = "".join(
        f'<tr><th>{escape(name)}</th><td style="text-align:left">{escape(str(value))}</td></tr>'
        for name, value in rows.items()
    )
    return f"<table><caption><b>{escape(title)}</b></caption>{cells}</table>"

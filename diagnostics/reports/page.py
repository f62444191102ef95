"""From a template to one HTML file that needs nothing else."""

from __future__ import annotations

import base64
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from sportsbayes.data_io import atomic_write
from sportsbayes.data_io.errors import counted

from .tables import lay_out

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Target = str | PathLike[str]


def write_page(
    template: str, path: Target, title: str, notices: Iterable[str], **content: Any
) -> None:
    """Fill in `template`, and replace `path` only once the page is whole."""
    page = _templates().get_template(template)
    html = page.render(title=title, notices=list(dict.fromkeys(notices)), **content)
    with atomic_write(path) as temporary:
        temporary.write_text(html, encoding="utf-8", errors="replace")


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(lay_out=lay_out, embedded=_embedded, version=version("sportsbayes"))
    templates.filters.update(number=format, counted=counted)
    return templates


def _embedded(figure: Figure) -> str:
    from ..plots.style import render

    return f"data:image/svg+xml;base64,{base64.b64encode(render(figure, 'svg')).decode()}"

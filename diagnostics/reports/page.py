"""From a template to one HTML file that needs nothing else."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from sportsbayes.data_io import atomic_write
from sportsbayes.data_io.errors import InputError, counted

from .. import plots
from .tables import lay_out

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Target = str | PathLike[str]


class Understood(str):
    """A notice that says what the data were read as, which a page lists apart from warnings."""


def write_page(
    template: str, path: Target, title: str, notices: Iterable[str], **content: Any
) -> None:
    """Fill in `template`, and replace `path` only once the page is whole."""
    lines = list(dict.fromkeys(notices))
    about_data = {
        "understood": [line for line in lines if isinstance(line, Understood)],
        "notices": [line for line in lines if not isinstance(line, Understood)],
    }
    html = _templates().get_template(template).render(title=title, **about_data, **content)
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
    templates.globals.update(optional=_optional, draw=plots)
    templates.filters.update(number=format, counted=counted)
    return templates


def _optional(name: str = "", *, caller: Callable[[], str]) -> str:
    """The body of a `{% call optional(name) %}` block, or why this model has no such thing.

    With no name it is left out in silence, where another block gives the reason.
    """
    try:
        return caller()
    except InputError as reason:
        sentence = Markup('<p class="aside"><b>{}: left out.</b> {}</p>')
        return sentence.format(name, str(reason)) if name else ""


def _embedded(figure: Figure) -> str:
    picture = plots.style.render(figure, "svg")
    return f"data:image/svg+xml;base64,{base64.b64encode(picture).decode()}"

"""From a template to one HTML file that needs nothing else."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from sportsbayes.data_io import atomic_write
from sportsbayes.data_io.errors import InputError, counted

from .. import plots
from .notices import Understood
from .sharing import shared_out
from .tables import lay_out

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Target = str | PathLike[str]

# Where a picture goes. Users' text cannot hold this, as its "<" is escaped.
_PLACE = re.compile(r"<picture (\d+)>")
_blocks: ContextVar[list[Callable[[], str]]] = ContextVar("blocks")


def write_page(
    template: str,
    path: Target,
    title: str,
    notices: Iterable[str],
    cores: int | None = 1,
    /,
    **content: Any,
) -> None:
    """Fill in `template`, and replace `path` only once the page is whole.

    The pictures are most of the work, so they are drawn last, on `cores` cores.
    """
    lines = list(dict.fromkeys(notices))
    about_data = {
        "understood": [line for line in lines if isinstance(line, Understood)],
        "notices": [line for line in lines if not isinstance(line, Understood)],
    }
    with _collecting() as blocks:
        html = _templates().get_template(template).render(title=title, **about_data, **content)
    drawn = shared_out(blocks, cores)
    html = _PLACE.sub(lambda place: drawn[int(place[1])], html)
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
    templates.globals.update(optional=_optional, later=_later, draw=_Unmade(plots))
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


def _later(name: str, *, caller: Callable[[], str]) -> str:
    """The place of a `{% call later(name) %}` block, which is optional and is filled in last."""
    blocks = _blocks.get()
    blocks.append(partial(_optional, name, caller=caller))
    return Markup(f"<picture {len(blocks) - 1}>")


@contextmanager
def _collecting() -> Iterator[list[Callable[[], str]]]:
    before = _blocks.set([])
    try:
        yield _blocks.get()
    finally:
        _blocks.reset(before)


class _Unmade:
    """A module whose functions, when called, give back that call unmade."""

    def __init__(self, target: Any) -> None:
        self._target = target

    def __getattr__(self, name: str) -> _Unmade:
        return _Unmade(getattr(self._target, name))

    def __call__(self, *arguments: Any, **named: Any) -> Callable[[], Figure]:
        return partial(self._target, *arguments, **named)


def _embedded(plot: Callable[[], Figure]) -> str:
    picture = plots.style.render_last(plot())
    return f"data:image/svg+xml;base64,{base64.b64encode(picture).decode()}"

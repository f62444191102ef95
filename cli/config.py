"""The TOML file of options: flags at the top, and each model's options in a table."""

import tomllib
from pathlib import Path
from typing import Any

import typer

from sportsbayes.data_io.errors import InputError
from sportsbayes.data_io.formats.wildcards import is_url, only_match

MODEL_TABLES = ("putting", "players", "goals", "forecast")
# Flags whose values are files, which are then found from the TOML file's own folder.
_PATHS = {"out", "aliases", "teams", "baseline", "fixtures", "field"}


def read_config(path: Path) -> dict[str, Any]:
    """The file's keys and tables."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    except ValueError as error:
        raise InputError(f"{path} is not a TOML file: {error}. Correct it.") from error


def is_section(key: str, value: Any) -> bool:
    """Whether a top-level entry holds a model's or the rules' options, rather than a flag."""
    return key in (*MODEL_TABLES, "rules") and isinstance(value, dict)


def use_as_defaults(context: typer.Context, path: Path | None) -> Path | None:
    """Make the file's flags this command's defaults. Those of other commands are passed over."""
    if path is None:
        return None
    path = Path(only_match(path)).expanduser()
    commands = context.find_root().command.commands.values()  # type: ignore[attr-defined]
    known = {flag.name for each in commands for flag in each.params if flag.opts[0][0] == "-"}
    own = {flag.name: flag for flag in context.command.params}
    context.default_map = {}
    for key, value in read_config(path).items():
        if is_section(key, value):
            continue
        if key not in known - {"config", "changes", "define"}:
            raise InputError(
                f"{path}: {key!r} is not a flag. The options of a model go in a table: "
                f"{', '.join(f'[{table}]' for table in MODEL_TABLES)}."
            )
        if key in own:
            texts = [_located(text, path) if key in _PATHS else text for text in _texts(value)]
            texts = [located_rules(text, path) if key == "rules" else text for text in texts]
            if len(texts) != 1 and not own[key].multiple:
                raise InputError(f"{path}: {key} takes one value, not {value!r}.")
            context.default_map[key] = texts if own[key].multiple else texts[0]
    return path


def _texts(value: Any) -> list[str]:
    """A value as it would be typed, so that it is checked just as a flag is."""
    if isinstance(value, dict):
        return [f"{name}={each}" for name, each in value.items()]
    return [str(each) for each in (value if isinstance(value, list) else [value])]


def located_rules(text: str, config: Path) -> str:
    """Rules are a name, or a file."""
    return only_match(_located(text, config)) if text.lower().endswith(".toml") else text


def _located(text: str, config: Path) -> str:
    return text if is_url(text) else str(config.parent / Path(text).expanduser())

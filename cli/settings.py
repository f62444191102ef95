"""Specs and rules from `--model`, the TOML file and `--set`, the later overriding the earlier."""

from dataclasses import asdict, dataclass, fields, is_dataclass, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any

from sportsbayes import models
from sportsbayes.data_io.errors import InputError

from .config import MODEL_TABLES, is_section, located_rules, read_config, use_as_defaults
from .flags import flag, pairs
from .values import as_table, merged, parsed

_STATIC = {"composite": "CompositePoisson", "simplified": "SimplifiedPoisson"}
# The models of each table, the default first.
MODELS = {
    "putting": {
        "pooled": "SpatialPutting",
        "yousefi": "SpatialPutting.yousefi",
        "distance": "SpatialPutting.distance_only",
    },
    "players": {"players": "PlayerRatings"},
    "goals": _STATIC,
    "forecast": {"dynamic": "DynamicRatings", **_STATIC},
}


Config = Annotated[
    Path | None,
    flag(
        "Options and priors",
        "FILE",
        "A TOML file of flags, options and priors. Flags given here override it.",
        callback=use_as_defaults,
        is_eager=True,
    ),
]


@dataclass
class Settings:
    config: Config = None
    changes: Annotated[
        list[str] | None,
        flag(
            "Options and priors",
            "NAME=VALUE",
            "An option or prior, such as slices=12, alpha.median=8, "
            "'sigma=Gamma(mu=0.2, sigma=0.1)' or rules.top=6.",
            "--set",
        ),
    ] = None
    covariate: Annotated[
        list[str] | None,
        flag("Options and priors", "COLUMN", "A column whose effect is fitted. Repeat for more."),
    ] = None

    def spec(self, table: str, model: str | None, default: str | None = None) -> Any:
        """The spec of a command that fits one model, which takes every unqualified `--set`."""
        return self.specs([(table, model)], default)[0]

    def specs(self, chosen: list[tuple[str, str | None]], default: str | None = None) -> list[Any]:
        """A spec for each (table, model). An unqualified `--set` goes to those that have it."""
        bases = [(table, self._base(table, model, default)) for table, model in chosen]
        loose = {key: value for key, value in self._set.items() if not is_section(key, value)}
        if self.covariate:
            loose.setdefault("covariates", self.covariate)
        _refuse_unknown(loose, set[str]().union(*(_names(base) for _, base in bases)), "this model")
        specs = []
        for table, base in bases:
            own = {key: loose[key] for key in loose.keys() & _names(base)}
            specs.append(_changed(base, merged(self._options_of(table), own)))
        return specs

    def spec_by_name(self, table: str) -> Any:
        """The spec of `table`, with only the options that name it."""
        return _changed(self._base(table, None, None), self._options_of(table))

    def _options_of(self, table: str) -> dict[str, Any]:
        in_file = {key: value for key, value in self._file.get(table, {}).items() if key != "model"}
        return merged(in_file, self._set.get(table, {}))

    def rules(self, preset: str | None) -> Any:
        """What `[rules]` and `--set` make of `preset`, or else of each competition's format."""
        in_file = dict(self._file.get("rules", {}))
        if self.config and isinstance(in_file.get("preset"), str):
            in_file["preset"] = located_rules(in_file["preset"], self.config)
        options = merged(in_file, self._set.get("rules", {}))
        if preset:
            options["preset"] = preset
        if not options:
            return None
        from sportsbayes.models.competitions.formats.choice import read_rules

        return read_rules(options)

    def _base(self, table: str, model: str | None, default: str | None) -> Any:
        default = default or next(iter(MODELS[table]))
        name = model or self._file.get(table, {}).get("model", default)
        return attrgetter(_choice(f"The {table} model", MODELS[table], name))(models)()

    @cached_property
    def _file(self) -> dict[str, Any]:
        entries = {} if self.config is None else read_config(self.config)
        return {key: value for key, value in entries.items() if is_section(key, value)}

    @cached_property
    def _set(self) -> dict[str, Any]:
        options: dict[str, Any] = {}
        for name, text in (pairs("--set", self.changes) or {}).items():
            value = parsed(text)
            for key in reversed(name.replace("-", "_").split(".")):
                value = {key: value}
            options = merged(options, value)
        for table in {*MODEL_TABLES, "rules"} & options.keys():
            if not is_section(table, options[table]):
                raise InputError(f"--set takes one option at a time, as {table}.NAME=VALUE.")
        return options


def _names(spec: Any) -> set[str]:
    return {field.name for field in fields(spec)}


def _changed(base: Any, options: dict[str, Any]) -> Any:
    """`base` with `options`."""
    _refuse_unknown(options, _names(base), type(base).__name__)
    changes = {name: _in_place_of(getattr(base, name), value) for name, value in options.items()}
    return replace(base, **changes) if changes else base


def _in_place_of(old: Any, value: Any) -> Any:
    """Part of a prior keeps the rest, one word is a list of one, and "none" stands for `None`."""
    if value in ("none", "None"):
        return () if isinstance(old, tuple) else None
    if isinstance(old, tuple):
        return [value] if isinstance(value, str) else value
    value = as_table(value)
    if not isinstance(value, dict):
        return value
    if is_dataclass(old) and value.keys() <= vars(old).keys():
        return asdict(old) | value  # type: ignore[arg-type]
    for prior in (models.HalfNormal, models.LogNormal, models.Normal):
        numbers = [field.name for field in fields(prior)]
        if value.get("name") == prior.__name__ and value.keys() == {"name", *numbers}:
            return {number: value[number] for number in numbers}
    return value


def _refuse_unknown(options: dict[str, Any], known: set[str], owner: str) -> None:
    for name in options.keys() - known:
        raise InputError(f"{name!r} is not an option of {owner}: {', '.join(sorted(known))}.")


def _choice[T](what: str, choices: dict[str, T], name: Any) -> T:
    if not isinstance(name, str) or name not in choices:
        raise InputError(f"{what} must be one of {', '.join(choices)}, not {name!r}.")
    return choices[name]

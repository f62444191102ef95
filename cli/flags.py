"""The flags that several commands share, in groups. Each is named after its Python argument."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from sportsbayes.data_io.errors import InputError
from sportsbayes.data_io.formats.wildcards import expanded, is_url, only_match
from sportsbayes.workflows.results import read_baseline


def flag(panel: str, metavar: str | None, text: str, *names: str, **more: Any) -> Any:
    """An option that `--help` lists under `panel`."""
    return Option(*names, metavar=metavar, help=text, rich_help_panel=panel, **more)


def _existing(names: list[str] | None) -> list[str]:
    """Wildcards are expanded, and a mistyped path is refused before the readers load."""
    files = [file for name in names or () for file in expanded(name)]
    for name in files:
        if not is_url(name) and not os.path.exists(os.path.expanduser(name)):  # noqa: PTH110, PTH111
            raise InputError(f"Cannot open {name}: there is no such file. Check the path.")
    return files


def _paths(names: list[Path] | None) -> list[Path]:
    paths = [Path(name).expanduser() for name in _existing(list(map(str, names or ())))]
    for path in filter(Path.is_dir, paths):
        raise InputError(f"{path} is a folder. Name the file in it instead.")
    return paths


def _path(name: Path) -> Path:
    return _paths([Path(only_match(name))])[0]


def _one_file(name: str | None) -> str | None:
    return name and only_match(name)


def _rules(name: str | None) -> str | None:
    return _one_file(name) if str(name).lower().endswith(".toml") else name


Files = Annotated[
    list[str],
    Argument(metavar="FILE", help="CSV, Excel, Parquet or JSON, or URLs.", callback=_existing),
]
Fit = Annotated[Path, Argument(metavar="FIT.nc", help="A saved fit.", callback=_path)]
Fits = Annotated[
    list[Path], Argument(metavar="FIT.nc", help="Fits of the same data.", callback=_paths)
]
Scripts = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE.py",
        help="Run this file first, which defines the class of a model of yours.",
        callback=_paths,
    ),
]
Out = Annotated[Path, Option("--out", "-o", metavar="DIR", help="The folder for the results.")]
Seed = Annotated[
    int | None,
    flag("Sampling", "N", "Repeat a run exactly. Else one is drawn and recorded."),
]
Cores = Annotated[
    int | None, flag("Sampling", "N", "Processes for the chains. The draws are the same.")
]
Title = Annotated[str | None, Option(metavar="TEXT", help="The title of the report.")]
NoReport = Annotated[
    bool, Option("--no-report", help="Write the tables and the fit alone, which is quicker.")
]
Season = Annotated[
    str | None, flag("Reading", "NAME", "Use this season alone, or name the only one.")
]
Competition = Annotated[
    str | None, flag("Reading", "NAME", "Use this competition alone, or name the only one.")
]


@dataclass
class Sampling:
    seed: Seed = None
    sampler: Annotated[
        Literal["gibbs", "classic", "nuts"],
        flag("Sampling", "NAME", "gibbs (our tuned sampler), classic (the paper's own) or nuts."),
    ] = "gibbs"
    draws: Annotated[
        int | None, flag("Sampling", "N", "Draws a chain. Else it samples until converged.")
    ] = None
    tune: Annotated[int | None, flag("Sampling", "N", "Tuning draws a chain.")] = None
    chains: Annotated[int, flag("Sampling", "N", "Chains to run.")] = 4

    def __post_init__(self) -> None:
        from sportsbayes.models.sampling.options import sampling_options

        sampling_options(seed=self.seed, draws=self.draws, tune=self.tune, chains=self.chains)


@dataclass
class Reading:
    column: Annotated[
        list[str] | None,
        flag("Reading", "OURS=THEIRS", "The heading of one of our columns. Repeat for more."),
    ] = None
    aliases: Annotated[
        str | None, flag("Reading", "FILE", "Two columns: a name as found, and the name to use.")
    ] = None
    dayfirst: Annotated[
        bool | None,
        flag("Reading", None, "Whether 01/02 is in February, if a file leaves it open."),
    ] = None
    keep: Annotated[
        list[str] | None,
        flag("Reading", "COLUMN", "Carry a column of yours into the fit's data. Repeat for more."),
    ] = None

    @property
    def files(self) -> list[str | None]:
        """The files that these flags name, which no result may replace."""
        return [self.aliases]

    def options(self, spec: Any = None) -> dict[str, Any]:
        """The reader's arguments, with the columns that `spec` needs."""
        options = dict(vars(self))
        options["keep"] = [*(self.keep or ()), *(spec.columns_read if spec else ())]
        return {"columns": pairs("--column", options.pop("column"))} | options


@dataclass
class PuttReading(Reading):
    units: Annotated[
        str | None, flag("Reading", "UNIT", "If not feet: metres, cm, inches or yards.")
    ] = None


@dataclass
class MatchReading(Reading):
    teams: Annotated[
        list[str] | None,
        flag("Reading", "FILE", "A table of full names, with abbreviations or divisions."),
    ] = None
    neutral: Annotated[
        bool | None,
        flag("Reading", None, "Whether all matches are at neutral venues. Else as the data say."),
    ] = None

    @property
    def files(self) -> list[str | None]:
        return [*super().files, *(self.teams or ())]


@dataclass
class RoundReading(Reading):
    per_round: Annotated[
        bool | None,
        flag("Reading", None, "Whether a row for a whole event holds means a round, or totals."),
    ] = None


@dataclass
class BacktestReading(RoundReading, MatchReading):
    def of_matches(self) -> MatchReading:
        return MatchReading(**{f.name: getattr(self, f.name) for f in fields(MatchReading)})

    def of_rounds(self) -> RoundReading:
        return RoundReading(**{f.name: getattr(self, f.name) for f in fields(RoundReading)})


@dataclass
class AnyReading(RoundReading, MatchReading, PuttReading):
    pass


@dataclass
class Gains:
    baseline: Annotated[
        str | None,
        flag(
            "Strokes gained",
            "FILE",
            "A table of feet and expected_putts, or a saved fit.",
            callback=_one_file,
        ),
    ] = None
    adjust: Annotated[
        Literal["field", "none"] | None,
        flag("Strokes gained", "HOW", "field or none. Else field, if most rounds have 20 players."),
    ] = None

    def options(self) -> dict[str, Any]:
        """The arguments of `strokes_gained`, with the baseline read and so known to be good."""
        return {"baseline": read_baseline(self.baseline), "adjust": self.adjust}


Green = Annotated[
    list[str] | None,
    flag("Strokes gained", "LABEL", "A green to draw, such as 'R4 H7' or H7. Repeat for more."),
]
RulesName = Annotated[
    str | None,
    flag(
        "League table",
        "NAME|FILE",
        "A format: a name such as E0, NHL or football, or a TOML file. Else the name in the data.",
        callback=_rules,
    ),
]


@dataclass
class Standings:
    rules: RulesName = None
    deduct: Annotated[
        list[str] | None, flag("League table", "TEAM=POINTS", "Points taken from a team.")
    ] = None
    division: Annotated[
        list[str] | None, flag("League table", "TEAM=NAME", "The division of a team.")
    ] = None

    def options(self) -> dict[str, Any]:
        """`deductions` and `divisions`, as the standings take them."""
        deductions = pairs("--deduct", self.deduct)
        return {
            "deductions": _numbers(deductions) if deductions else None,
            "divisions": pairs("--division", self.division),
        }


@dataclass
class Workers:
    jobs: Annotated[
        int | None, flag("Workers", "N", "Local processes that fit at once.", "--jobs", "-j")
    ] = None
    scheduler: Annotated[
        str | None, flag("Workers", "ADDRESS", "A Dask scheduler to fit on, in place of --jobs.")
    ] = None


def pairs(name: str, texts: list[str] | None) -> dict[str, str] | None:
    """The values of a flag that is written NAME=VALUE."""
    found = {}
    for text in texts or []:
        # The search starts at the second character, for a team called "=1+1".
        key, equals, value = text[1:].partition("=")
        if not equals:
            raise InputError(f"{name} takes NAME=VALUE, not {text!r}.")
        found[(text[0] + key).strip()] = value.strip()
    return found or None


def _numbers(deductions: Mapping[str, str]) -> dict[str, float]:
    try:
        return {team: float(points) for team, points in deductions.items()}
    except ValueError:
        given = ", ".join(map(repr, deductions.values()))
        raise InputError(f"--deduct takes numbers of points, not {given}.") from None

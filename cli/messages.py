"""The library's errors and notices, in the command line's words."""

import re
import shlex
from typing import Any

from pydantic_core import ValidationError

# Arguments whose flag has another name, and options of a model, which `--set` changes.
_RENAMED = {
    "columns": "column",
    "deductions": "deduct",
    "divisions": "division",
    "covariates": "covariate",
}
_OF_A_MODEL = {"max_score", "half_life", "max_putts", "category"}


def as_flag(name: str, value: object) -> str:
    """The flag for a Python argument and its value."""
    if name in _OF_A_MODEL:
        return f"--set {name}={'' if value is None else value}"
    flag = _RENAMED.get(name, name).replace("_", "-")
    if value is None or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    if isinstance(value, dict):
        value = [f"{key}={each}" for key, each in value.items()]
    values = value if isinstance(value, list | tuple) else [value]
    return " ".join(f"--{flag} {shlex.quote(str(each))}" for each in values)


def describe(error: Exception) -> str:
    """One plain message for an error that the user can mend."""
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use less data, fewer --draws or fewer --jobs."
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename2 or error.filename}: " if error.filename else ""
        return f"{where}{error.strerror}. Earlier results are as they were."
    if isinstance(error, ValidationError):
        return _describe_options(error.errors())
    return str(error)


def _describe_options(problems: list[Any]) -> str:
    """What is wrong with the first bad option, with a clause for each form that it may take."""
    for problem in problems:
        if problem["type"] == "value_error":
            return str(problem["ctx"]["error"])
    option = problems[0]["loc"][0]
    own = [problem for problem in problems if problem["loc"][:1] == (option,)]
    # A value that has the right form but a bad size says more than the forms that it lacks.
    telling = [problem for problem in own if not re.search("_type$|_parsing$", problem["type"])]
    clauses = dict.fromkeys(map(_clause, telling or own))
    return f"The option {option} is not valid: {'; or '.join(clauses)}."


def _clause(problem: Any) -> str:
    last = problem["loc"][-1]
    part = last if len(problem["loc"]) > 2 and re.fullmatch("[a-z_]+", str(last)) else "it"
    if problem["type"] == "missing":
        return f"{part} is missing"
    if problem["type"] == "unexpected_keyword_argument":
        return f"it has no {last!r}"
    if problem["type"] == "dataclass_type":
        return f"it should be a table of {problem['ctx']['class_name']}'s numbers"
    text = problem["msg"].partition(", unable to")[0]
    return f"{text.replace('Input', part, 1)}, not {problem['input']!r:.60}"

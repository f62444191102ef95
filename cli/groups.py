"""Letting commands share flags: a parameter that is a dataclass stands for all of its fields."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any


def with_groups(command: Callable[..., int]) -> Callable[..., int]:
    """`command` as Typer needs it, with a parameter for each flag."""
    groups = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            members = inspect.signature(parameter.annotation).parameters
            groups[name] = parameter.annotation, list(members)
            flat += members.values()
        else:
            flat.append(parameter)

    @wraps(command)
    def run(**flags: Any) -> int:
        gathered = {
            name: group(**{member: flags.pop(member) for member in members})
            for name, (group, members) in groups.items()
        }
        return command(**gathered, **flags)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run

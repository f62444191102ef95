"""What specs and priors are made of: frozen dataclasses that validate themselves."""

from dataclasses import field
from typing import dataclass_transform

import pydantic

_CONFIG = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


@dataclass_transform(frozen_default=True, field_specifiers=(field, pydantic.Field))
def options[T](cls: type[T]) -> type[T]:
    """Make `cls` a frozen dataclass that raises `ValueError` for a bad or misspelt option."""
    return pydantic.dataclasses.dataclass(cls, frozen=True, config=_CONFIG)  # type: ignore[return-value]

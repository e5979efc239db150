"""The operations and their parameters, as the library declares them."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache
from typing import Literal

from ._library import library, read_text


@dataclass(frozen=True)
class Parameter:
    """The last four fields belong to numbers. A slider should end at `usual_most`."""

    name: str
    label: str
    help: str
    kind: Literal["number", "file"]
    default: float = 0.0
    least: float = 0.0
    most: float = 0.0
    usual_most: float = 0.0


@dataclass(frozen=True)
class Operation:
    name: str
    label: str
    help: str
    parameters: tuple[Parameter, ...]


@cache
def operations() -> tuple[Operation, ...]:
    """Every operation, for building an interface."""
    described = json.loads(read_text(library().scanmend_describe))["operations"]
    return tuple(
        Operation(**{**entry, "parameters": tuple(Parameter(**fields) for fields in entry["parameters"])})
        for entry in described
    )

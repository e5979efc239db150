"""The operations and their parameters, as the library declares them."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from ._errors import ArgumentError
from ._library import library, read_text


@dataclass(frozen=True)
class Parameter:
    """`default` to `whole` belong to numbers, and a slider should end at `usual_most`.

    A choice has `choices`, of which the first is the default, and "numbers" has a name for each in `parts`.
    A parameter that is `depth_only` matters only to depth images and range scans. `applies_to` lists the methods with
    which it has an effect on a "mesh", a "point cloud", a "range scan" and a "depth image".
    """

    name: str
    label: str
    help: str
    section: Literal["main", "cloud", "method", "depth"]
    depth_only: bool
    kind: Literal["number", "automatic", "length", "flag", "choice", "numbers", "name", "file"]
    default: float = 0.0
    least: float = 0.0
    most: float = 0.0
    usual_most: float = 0.0
    whole: bool = False
    choices: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    applies_to: Mapping[str, Sequence[str]] = field(default_factory=dict, compare=False)

    def applies(self, kind: str, method: str = "auto") -> bool:
        """Whether it can have an effect. A cloud has only the trained method, whichever is named."""
        return ("auto" if kind == "point cloud" else method) in self.applies_to[kind]

    @property
    def unset(self) -> int:
        """The number that stands for no value, in a panel that cannot be left empty."""
        return -1 if self.kind == "automatic" and self.least == 0 else 0


@dataclass(frozen=True)
class Operation:
    name: str
    label: str
    help: str
    parameters: tuple[Parameter, ...]


@cache
def described(group: str) -> tuple[Operation, ...]:
    def parameter(fields: dict[str, Any]) -> Parameter:
        frozen: dict[str, Any] = {key: tuple(each) if isinstance(each, list) else each for key, each in fields.items()}
        return Parameter(**frozen)

    entries = json.loads(read_text(library().scanmend_describe))[group]
    return tuple(Operation(**{**entry, "parameters": tuple(map(parameter, entry["parameters"]))}) for entry in entries)


def operations() -> tuple[Operation, ...]:
    """Every operation that mends a scan, for building an interface."""
    return described("operations")


def describe(name: str) -> Operation:
    """One of the operations, or "learn", "teach" or "convert"."""
    known = {each.name: each for each in operations() + described("tools")}
    if name not in known:
        raise ArgumentError(f'there is no operation called "{name}"; the choices are: {", ".join(known)}')
    return known[name]

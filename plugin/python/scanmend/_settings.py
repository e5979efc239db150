"""Keywords as the plain values that the library takes."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from ._description import describe
from ._errors import ArgumentError

FilePath = Union[str, "os.PathLike[str]"]
Numbers = Union[Sequence[float], NDArray[Any]]
Setting = Union[float, FilePath, Numbers, None]
Plain = Union[float, str, list[float]]


def file_parameters(operation: str) -> set[str]:
    """Those that it reads, and those that it writes beside its result."""
    declared = () if operation in ("info", "compare") else describe(operation).parameters
    return {"preview", "heatmap", *(parameter.name for parameter in declared if parameter.kind == "file")}


def plain(name: str, value: Any) -> Plain:
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    numbers = np.asarray(value)
    if numbers.dtype.kind not in "fiub" or numbers.ndim > 1:
        raise ArgumentError(f"{name} must be a number, a list of numbers, text or a path, not {value!r}")
    result: Plain = numbers.astype(float).tolist()
    return result


def plain_settings(operation: str, keywords: Mapping[str, Setting]) -> dict[str, Plain]:
    """Leaves out None, which asks for the default. Paths become absolute, as a worker's folder may differ."""
    given, files = {name: value for name, value in keywords.items() if value is not None}, file_parameters(operation)
    settings = {name: plain(name, value) for name, value in given.items()}
    return {
        name: os.path.abspath(value) if name in files and isinstance(value, str) else value
        for name, value in settings.items()
    }

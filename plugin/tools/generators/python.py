"""The Python package's typed functions."""

from __future__ import annotations

from . import WARNING, Declaration

HEAD = '''"""{warning}"""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike, NDArray

from ._faces import Faces
from ._job import FilePath, Job, Progress, Report

__version__ = "{version}"
__all__ = {names}
'''

FUNCTIONS = '''

def {name}(
    vertices: ArrayLike,
    faces: Faces,
    *,
    weights: ArrayLike | None = None,
{keywords}
    threads: int | None = None,
    progress: Progress | None = None,
) -> NDArray[Any]:
    """{help}. Returns the new vertices.

    Args:
        vertices: Positions, of shape (n, 3). The result is float32 if these are, and else float64.
        faces: Vertex indices: an array of shape (m, 3) or (m, k), a list of lists, or `Polygons`.
        weights: For each vertex, the share of its move that it makes, from 0 (pinned) to 1.
{documentation}
    """
    job = Job("{name}", threads=threads, {passed})
    job.set_mesh(vertices, faces, weights).start().wait(progress)
    return job.output()


def {name}_file(
    source: FilePath,
    target: FilePath,
    *,
{keywords}
    threads: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """{help}, from file to file.

    Args:
        source: The file to read.
        target: The file to write. It is replaced whole, or on any error left as it was.
{documentation}
    """
    job = Job("{name}", threads=threads, {passed})
    return job.start_file(source, target).wait(progress)
'''

SHARED_HELP = [
    ("threads", "How many to use; by default one for each core"),
    ("progress", "Gets the share that is done, from 0 to 1. It may raise an exception to cancel"),
]


def keyword(parameter: Declaration) -> str:
    annotation = f"float = {parameter['default']!r}" if parameter["kind"] == "number" else "FilePath | None = None"
    return f"    {parameter['name']}: {annotation},"


def functions(operation: Declaration) -> str:
    parameters = operation["parameters"]
    helps = [(parameter["name"], parameter["help"]) for parameter in parameters] + SHARED_HELP
    return FUNCTIONS.format(
        name=operation["name"],
        help=operation["help"],
        keywords="\n".join(map(keyword, parameters)),
        documentation="\n".join(f"        {name}: {text}." for name, text in helps),
        passed=", ".join(f"{parameter['name']}={parameter['name']}" for parameter in parameters),
    )


def module(version: str, operations: list[Declaration]) -> str:
    names = sorted(operation["name"] + suffix for operation in operations for suffix in ("", "_file"))
    head = HEAD.format(warning=WARNING, version=version, names=str(names).replace("'", '"'))
    return head + "".join(map(functions, operations))

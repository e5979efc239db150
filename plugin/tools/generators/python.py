"""The Python package's typed functions."""

from __future__ import annotations

from dataclasses import dataclass, replace

from . import WARNING, Declaration

HEAD = '''"""{warning}"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, overload

from numpy.typing import ArrayLike, NDArray

from ._faces import Faces
from ._job import Job, Progress, Report
from ._learning import Scan, learned, taught
from ._result import Result, mended_depth, result_of, run_aloud
from ._settings import FilePath, Numbers

__version__ = "{version}"
__all__ = [
{names}]
'''


@dataclass(frozen=True)
class Argument:
    name: str
    annotation: str
    help: str


VERTICES = Argument("vertices", "ArrayLike", "Of shape (n, 3). The result is float32 if these are, and else float64")
FACES = Argument("faces", "Faces | None = None", "An array of shape (m, 3) or (m, k), a list of lists, or `Polygons`")
# For an operation that has a setting called faces.
POLYGONS = replace(FACES, name="polygons")
WEIGHTS = Argument(
    "weights", "ArrayLike | None = None", "Each vertex's share of its move; at 0 nothing moves or is added"
)
GRID = Argument("grid", "ArrayLike | None = None", "For a range scan, each sample's vertex or -1, in rows and columns")
SEAMS = Argument(
    "seams",
    "ArrayLike | None = None",
    "A row for each corner, such as its UVs; vertices are not merged where they differ",
)
MERGING = ("repair", "simplify", "clean")
POINT_NORMALS = Argument(
    "point_normals", "ArrayLike | None = None", "A cloud's normals, of shape (n, 3), which tell its front side"
)
TURNED_TO_FRONT = ("denoise", "restore", "reconstruct", "clean")
DEPTH = Argument("depth", "ArrayLike", "Of shape (rows, columns). Zero, NaN and infinity are holes")
SOURCE = Argument("source", "FilePath", "The file to read")
TARGET = Argument("target", "FilePath", "The file to write. It is replaced whole, or on any error left as it was")
SCANS = Argument("scans", "Scan | Sequence[Scan]", "Files, pairs of vertices and faces, or depth images")
ATLAS = Argument("atlas", "FilePath | None = None", "A PNG file to draw the atoms in")
TAUGHT = replace(SCANS, help="Meshes, as files or pairs of vertices and faces: of flat boards, or of the `models`")
MODELS = Argument(
    "models",
    "Scan | Sequence[Scan] | None = None",
    "For each scan a clean mesh that it lies on. A folder of scans takes a folder with meshes of their names",
)
PREVIEW = Argument("preview", "FilePath | None = None", "A PNG file to draw before, after and the displacement in")
LAST = [
    Argument("threads", "int | None = None", "How many to use; by default one for each core"),
    Argument("progress", "Progress | None = None", "Gets the share that is done, from 0 to 1. Raising cancels"),
]


def keyword(parameter: Declaration) -> Argument:
    kind, number = parameter["kind"], int if parameter.get("whole") else float
    if kind == "number":
        annotation = f"{number.__name__} = {number(parameter['default'])!r}"
    elif kind == "choice":
        choices = [f'"{choice}"' for choice in parameter["choices"]]
        annotation = f"Literal[{', '.join(choices)}] = {choices[0]}"
    elif kind == "flag":
        annotation = "bool = False"
    else:
        annotation = {"numbers": "Numbers", "name": "str", "file": "FilePath"}.get(
            kind, number.__name__
        ) + " | None = None"
    parts = f" ({', '.join(parameter['parts'])})" if kind == "numbers" else ""
    return Argument(parameter["name"], annotation, parameter["help"] + parts)


@dataclass(frozen=True)
class Function:
    """`body` finds the operation's job in `job`."""

    name: str
    summary: str
    positional: list[Argument]
    keywords: list[Argument]
    parameters: list[Argument]
    returns: str
    body: str

    def signature(self) -> str:
        def lines(arguments: list[Argument]) -> str:
            return "".join(f"    {each.name}: {each.annotation},\n" for each in arguments)

        keywords = lines(self.keywords + self.parameters + LAST)
        positional = lines(self.positional) + "    /,\n" * (POLYGONS in self.positional)
        return f"def {self.name}(\n{positional}    *,\n{keywords}) -> {self.returns}:"

    def overloads(self) -> str:
        """Asking for normals makes the answer a pair."""

        def form(annotation: str, returns: str) -> str:
            typed = [
                replace(each, annotation=annotation) if each.name == "normals" else each for each in self.parameters
            ]
            return f"\n\n@overload\n{replace(self, parameters=typed, returns=returns).signature()} ...\n"

        if " | " not in self.returns:
            return ""
        alone, pair = self.returns.split(" | ")
        return form("Literal[False] = False", alone) + form("Literal[True]", pair) + form("bool", self.returns)

    def text(self, operation: str) -> str:
        arguments = self.positional + self.keywords + self.parameters + LAST
        helps = "".join(f"        {each.name}: {each.help}.\n" for each in arguments)
        passed = "".join(f"        {each.name}={each.name},\n" for each in [LAST[0], *self.parameters])
        docstring = f'    """{self.summary}.\n\n    Args:\n{helps}    """\n'
        job = f'    job = Job(\n        "{operation}",\n{passed}    )\n'
        return f"{self.overloads()}\n\n{self.signature()}\n{docstring}{job}    {self.body}\n"


def functions(operation: Declaration) -> list[Function]:
    name, about, declared = operation["name"], operation["help"], operation["parameters"]
    parameters = [*map(keyword, declared), *([] if name in ("convert", "learn", "teach") else [PREVIEW])]
    body = "return job.start_file(source, target).wait(progress)"
    on_files = Function(f"{name}_file", f"{about}, from file to file", [SOURCE, TARGET], [], parameters, "Report", body)
    if name == "convert":
        return [replace(on_files, name=name, summary=about)]
    if name == "learn":
        body = "return learned(job, scans, target, atlas, progress)"
        return [Function(name, about, [SCANS, TARGET], [ATLAS], parameters, "Report", body)]
    if name == "teach":
        body = "return taught(job, scans, target, models, progress)"
        return [Function(name, about, [TAUGHT, TARGET], [MODELS], parameters, "Report", body)]

    keywords, loaded = [WEIGHTS, GRID], "job.set_mesh(vertices, faces, weights, grid)"
    if name == "reconstruct":
        keywords, loaded = [WEIGHTS], "job.set_mesh(points, None, weights)"
    if name in MERGING:
        keywords, loaded = [*keywords, SEAMS], f"{loaded}.set_seams(seams)"
    if name in TURNED_TO_FRONT:
        keywords, loaded = [*keywords, POINT_NORMALS], f"{loaded}.set_normals(point_normals)"
    body, summary = f"{loaded}\n    return result_of(job, faces, progress)", f"{about}. Returns"
    on_arrays = Function(name, f"{summary} vertices and faces", [VERTICES, FACES], keywords, parameters, "Result", body)
    if any(each.name == FACES.name for each in parameters):
        on_arrays = replace(on_arrays, positional=[VERTICES, POLYGONS], body=body.replace(FACES.name, POLYGONS.name))
    if name in ("simplify", "repair"):
        return [on_arrays, on_files]
    if name == "reconstruct":
        body = body.replace(FACES.name, "None")
        return [replace(on_arrays, positional=[replace(VERTICES, name="points")], body=body), on_files]
    if name == "denoise":
        body = f"run_aloud({loaded}, progress)\n"
        body += '    return (job.output(), job.output("normals")) if normals else job.output()'
        returns = "NDArray[Any] | tuple[NDArray[Any], NDArray[Any]]"
        on_arrays = replace(on_arrays, summary=f"{summary} the vertices, and any normals", returns=returns, body=body)
    for_depth = [keyword(each) for each in declared if each["section"] != "cloud"] + [PREVIEW]
    body = "return mended_depth(job, depth, progress)"
    on_depth = Function(f"{name}_depth", f"{summary} the depth image", [DEPTH], [], for_depth, "NDArray[Any]", body)
    return [on_arrays, on_depth, on_files]


def module(version: str, operations: list[Declaration]) -> str:
    made = [(function, operation["name"]) for operation in operations for function in functions(operation)]
    names = "".join(sorted(f'    "{function.name}",\n' for function, _ in made))
    head = HEAD.format(warning=WARNING, version=version, names=names)
    return head + "".join(function.text(operation) for function, operation in made)

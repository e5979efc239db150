"""Times every operation and tool once, through the command, Python and Blender, on detailed and dirty scans.

A scan of a million elements has 3,000 holes, and a mesh also 2,000 specks of debris and 2,000 materials. `upsample`
gets a quarter of the size, so that its result has the whole. `info` leaves the noise out, which takes a `denoise`, and
`preview` draws a run that changes nothing. The command goes from file to file, and Python from arrays to arrays.
"""

from __future__ import annotations

import argparse
import importlib
import os
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from support import COMMAND, ROOT, succeed

from .dirty_scans import MAKERS, Scan
from .host_timing import install_extension, seconds

TOOLS = ["info", "compare", "convert", "preview"]
# Each chain runs on one kind. On the others its steps are timed.
WORK = {
    "mesh": ["denoise", "fill", "upsample", "repair", "clean", "simplify", *TOOLS],
    "cloud": ["denoise", "upsample", "reconstruct", *TOOLS],
    "image": ["denoise", "fill", "restore", "upsample", *TOOLS],
}
CONVERTED = {"mesh": ".glb", "cloud": ".laz", "image": ".tif"}

# Prepares a run on a scan and its file, and gives the part to time. None where the interface does not offer it.
Interface = Callable[[str, Scan, Path], Callable[[], object] | None]


def by_command(work: str, scan: Scan, path: Path) -> Callable[[], object]:
    result = path.with_name(f"result{path.suffix}")
    lines: dict[str, list[object]] = {
        "info": ["info", path, "--no-noise"],
        "compare": ["compare", path, path],
        "convert": ["convert", path, "-o", result.with_suffix(CONVERTED[scan.kind])],
        "preview": ["denoise", path, "-o", result, "--strength", 0, "--preview", path.with_name("preview.png")],
    }
    return partial(succeed, COMMAND, *lines.get(work, [work, path, "-o", result]))


def by_python(work: str, scan: Scan, path: Path) -> Callable[[], object]:
    scanmend = importlib.import_module("scanmend")
    if work == "convert":
        return partial(scanmend.convert, path, path.with_name(f"result{CONVERTED[scan.kind]}"))
    function = getattr(scanmend, ("denoise" if work == "preview" else work) + "_depth" * (scan.kind == "image"))
    arrays = (scan.values,) if scan.triangles is None else (scan.values, scan.triangles)
    if work == "compare":
        return partial(function, *[scan.values if scan.triangles is None else arrays] * 2)
    if work == "preview":
        return partial(function, *arrays, strength=0, preview=path.with_name("preview.png"))
    return partial(function, *arrays, no_noise=True) if work == "info" else partial(function, *arrays)


def by_blender(work: str, scan: Scan, path: Path) -> Callable[[], object] | None:
    if scan.kind == "image" or (work in TOOLS and (work, scan.kind) != ("info", "mesh")):
        return None
    bpy: Any = importlib.import_module("bpy")
    bpy.ops.wm.read_homefile(use_empty=True)
    mesh = bpy.data.meshes.new("Scan")
    mesh.vertices.add(len(scan.values))
    mesh.attributes["position"].data.foreach_set("vector", scan.values.ravel())
    if scan.triangles is not None and scan.materials is not None:
        mesh.loops.add(scan.triangles.size)
        mesh.attributes[".corner_vert"].data.foreach_set("value", scan.triangles.ravel())
        mesh.polygons.add(len(scan.triangles))
        mesh.polygons.foreach_set("loop_start", np.arange(0, scan.triangles.size, 3, np.int32))
        mesh.attributes.new("material_index", "INT", "FACE").data.foreach_set("value", scan.materials.astype(np.int32))
        for number in range(scan.materials.max() + 1):
            mesh.materials.append(bpy.data.materials.new(str(number)))
    mesh.update(calc_edges=True)
    bpy.context.scene.collection.objects.link(thing := bpy.data.objects.new("Scan", mesh))
    thing.select_set(True)
    bpy.context.view_layer.objects.active = thing
    bpy.context.view_layer.update()
    operator = getattr(bpy.ops.scanmend, "check" if work == "info" else work)
    return lambda: (operator(), bpy.context.view_layer.update())


INTERFACES: dict[str, Interface] = {"command": by_command, "python": by_python, "blender": by_blender}


def options() -> argparse.Namespace:
    parser, works = argparse.ArgumentParser(description=__doc__), sorted(set().union(*WORK.values()))
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000, 1_000_000])
    for name, choices in ("interfaces", list(INTERFACES)), ("kinds", list(WORK)), ("work", works):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    parser.add_argument("--dist", type=Path, default=ROOT / "target/dist", help="has the wheel and Blender's zip")
    parser.add_argument("--processor", action="store_true", help="count processor time, for a machine that is busy")
    return parser.parse_args()


def main(chosen: argparse.Namespace, folder: Path) -> None:
    if "blender" in chosen.interfaces:
        os.environ["BLENDER_USER_RESOURCES"] = str(folder)
        install_extension(next(chosen.dist.glob("*blender*.zip")))
    elif "python" in chosen.interfaces:
        with ZipFile(next(chosen.dist.glob("*.whl"))) as wheel:
            wheel.extractall(folder)
        sys.path.insert(0, str(folder))

    @cache
    def made(kind: str, size: int) -> tuple[Scan, Path]:
        scan = MAKERS[kind](size)
        return scan, scan.save(folder / f"{kind}{size}")

    def cell(kind: str, work: str, interface: str, size: int) -> str:
        run = INTERFACES[interface](work, *made(kind, size // 4 if work == "upsample" else size))
        return f"{seconds(run):11.3f}" if run else f"{'':11}"

    # Blender prints its reports, so the table waits for the end.
    width = 11 * len(chosen.sizes)
    table = [f"{'seconds':18}" + "".join(f"{name:>{width}}" for name in chosen.interfaces)]
    table.append(f"{'':18}" + "".join(f"{size:11,}" for size in chosen.sizes) * len(chosen.interfaces))
    try:
        for kind in chosen.kinds:
            for work in filter(chosen.work.__contains__, WORK[kind]):
                cells = [cell(kind, work, interface, size) for interface in chosen.interfaces for size in chosen.sizes]
                table.append(f"{kind:6}{work:12}" + "".join(cells))
    finally:
        print("\n".join(table))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(options(), Path(scratch))

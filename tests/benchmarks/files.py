"""Checks how scanmend reads and writes users' files. Exits 1 where a case fails.

Each folder in DATA/files has a cases.json. An ordinary case has `expect`, which its conversion at strength 0 to PLY
(for depth, to PFM or TIFF) must match, and `keep`, the items that must come back value for value from
its own format, each with its length. A broken case has `cause`, a pattern that the refusal must match.
"""

from __future__ import annotations

import json
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from .arguments import parser_for
from .file_contents import Model, read
from .measures import Invalid, require

DEPTH_TARGETS = {".png": ".pfm", ".tif": ".pfm", ".tiff": ".pfm", ".pfm": ".tiff"}
MAY_GROW = ("comments", "types", "mtllib")  # the product may add its own entries to these
Case = dict[str, Any]


def check_figures(result: Model, expect: Case) -> None:
    """Counts, box, area and the signed volume of the cone from a point outside, which shows the winding."""
    fans = np.array([(n, f[0], *f[k : k + 2]) for n, f in enumerate(result.faces) for k in range(1, len(f) - 1)], int)
    (fewest, most), box, points = expect["points"], np.array(expect["bbox"]), result.points
    require(fewest <= len(points) <= most, f"{len(points)} points, not {fewest} to {most}")
    for name, count in ("distinct", len(np.unique(points + 0, axis=0))), ("triangles", len(fans)):
        require(count == expect[name], f"{name} {count}, not {expect[name]}")
    size = np.linalg.norm(box[1] - box[0])
    require(np.abs([points.min(0), points.max(0)] - box).max() <= 1e-6 * size, "the bounding box differs")
    if len(fans):
        a, b, c = (points[fans[:, k]] - (box[0] - size) for k in (1, 2, 3))
        halves = np.cross(b - a, c - a) / 2
        area = np.linalg.norm([np.bincount(fans[:, 0], axis) for axis in halves.T], axis=0).sum()
        require(abs(area / expect["area"] - 1) <= expect["slack"], f"area {area:.6g}, not {expect['area']:.6g}")
        require(abs((halves * a).sum() - 3 * expect["volume"]) <= expect["slack"] * area * size, "the winding differs")


def check_kept(result: Model, given: Model, keep: dict[str, int]) -> None:
    require(len(result.points) == len(given.points), f"{len(result.points)} points, not {len(given.points)}")
    require(result.faces == given.faces, "the faces differ")
    for name, length in keep.items():
        old, new = given.items[name], result.items[name]
        require(len(old) == length, f"the case is at fault: its input has {len(old)} of {name}, not {length}")
        if name == "normals":  # recomputed, but still there and facing the same way
            require(len(new) == length and np.isfinite(new).all(), "normals lost")
            require((np.multiply(old, new).sum(1) > 0).mean() >= 0.8, "normals turned over")
        else:
            require(set(old) <= set(new) if name in MAY_GROW else repr(old) == repr(new), f"{name} lost or changed")


def check_moves(result: Model, given: Model, reach: float | None) -> None:
    """No point goes beyond reach: its longest edge, or without one its sixth neighbour. No crack opens."""
    places, first, place = np.unique(given.points + 0, axis=0, return_index=True, return_inverse=True)
    edges = place[np.array([pair for f in given.faces for pair in zip(f, f[1:] + f[:1])], int).reshape(-1, 2)]
    longest = np.zeros(len(places))
    np.maximum.at(longest, edges, np.linalg.norm(places[edges] - places[edges[:, ::-1]], axis=2))
    local = np.where(longest > 0, longest, cKDTree(places).query(places, [min(7, len(places))])[0][:, 0])
    worst = (np.linalg.norm(result.points - given.points, axis=1) / (reach or local[place])).max()
    require(worst <= 1, f"a point moved {worst:.3g} times its reach, or the order changed")
    require((result.points == result.points[first][place]).all(), "coincident vertices came apart")


def snapshot(folder: Path) -> dict[Path, bytes | bool]:
    return {path: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def check_ordinary(command: list[str], source: Path, case: Case, must_move: bool) -> None:
    given, suffix, before = read(source), source.suffix.lower(), snapshot(source.parent)
    slack = 1e-6 * np.linalg.norm(np.ptp(given.points, axis=0))
    for step in "converted", "copied", "denoised":
        output = source.with_name(step + (DEPTH_TARGETS.get(suffix, ".ply") if step == "converted" else source.suffix))
        extra = [] if step == "denoised" else ["--strength", "0"]
        done = subprocess.run([*command, "denoise", source, "-o", output, *extra], capture_output=True, timeout=60)
        try:
            require(not done.returncode and output.exists(), f"exit {done.returncode}: {done.stderr.strip()[-160:]!r}")
            require(before.items() <= snapshot(source.parent).items(), "an input file changed")
            result = read(output)
            if step == "converted":
                check_figures(result, case["expect"])
                require(cKDTree(result.points).query(given.points)[0].max() <= slack, "positions changed")
                continue
            check_kept(result, given, case["keep"])
            moved = np.abs(result.points - given.points).max() > (slack if suffix in (".stl", ".glb", ".gltf") else 0)
            require(step == "denoised" or not moved, "positions or their order changed")
            require(step == "copied" or moved or not (must_move and case.get("noisy")), "nothing moved")
            check_moves(result, given, case.get("reach"))
        except Invalid as fault:
            raise Invalid(f"{step}: {fault}") from fault


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


def check_broken(command: list[str], source: Path, cause: str) -> None:
    source = source.rename(source.with_stem("scan-k"))  # so that the name does not give the cause
    output = source.with_stem("result")
    for fault in "a file was left behind", "the existing output was touched":
        before, line = snapshot(source.parent), [*command, "denoise", str(source), "-o", str(output)]
        done = subprocess.run(line, capture_output=True, timeout=10, preexec_fn=cap_memory)
        said = done.stderr.decode(errors="replace").replace(str(source.parent), "").strip()
        require(done.returncode in (1, 2) and "panicked" not in said, f"exit {done.returncode}: {said[-160:]!a}")
        require(snapshot(source.parent) == before, fault)
        require(source.name in said, f"the message does not name the file: {said[-160:]!a}")
        require(re.search(cause, said, re.I), f"the message does not give the cause: {said[-160:]!a}")
        output.write_bytes(b"earlier work")


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--must-move", action="store_true", help="also fail a noisy case that comes back unmoved")
    options, failed = parser.parse_args(), 0
    warnings.filterwarnings("ignore", module="plyfile")  # it warns of every empty list
    lists = sorted(options.data.glob("files/*/cases.json"))
    cases = [(path.parent, case) for path in lists for case in json.loads(path.read_text())]
    for folder, case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            source, *_ = (Path(shutil.copy(folder / n, scratch)) for n in [case["input"], *case.get("beside", [])])
            try:
                if "cause" in case:
                    check_broken(options.command, source, case["cause"])
                else:
                    check_ordinary(options.command, source, case, options.must_move)
            except (Invalid, subprocess.TimeoutExpired) as fault:
                print(f"{folder.name}/{case['name']}: {fault if isinstance(fault, Invalid) else 'timed out'}")
                failed += 1
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed or not cases else 0


if __name__ == "__main__":
    sys.exit(main())

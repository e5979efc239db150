"""Times scanmend beside its peers, file to file, in one run on the same input.

Each side gets every core and its default settings, and its best of three runs counts. A peer's
start-up is left out of its time; ours is not. Exits 1 where a figure misses targets.json.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import igl
import meshlib.mrmeshpy as mr
import numpy as np
import pymeshlab
from scipy.spatial import cKDTree

from .arguments import parser_for, targets_of
from .formats import Mesh, read_mesh, write_ply
from .measures import Figures, denoised_mesh, denoised_scan, diagonal, distance, mean_edge, sample, surface

Tool = Callable[[Path, Path], object]


def meshlab(*steps: tuple[str, dict[str, Any]]) -> Tool:
    def run(given: Path, output: Path) -> None:
        work = pymeshlab.MeshSet()
        work.load_new_mesh(str(given))
        for name, options in steps:
            getattr(work, name)(**options)
        work.save_current_mesh(str(output))

    return run


def cgal_jet(given: Path, output: Path) -> None:
    from CGAL.CGAL_Point_set_3 import Point_set_3
    from CGAL.CGAL_Point_set_processing_3 import jet_smooth_point_set

    cloud = Point_set_3(str(given))
    jet_smooth_point_set(cloud, 60)
    cloud.write(str(output))


def ours(command: list[str], *operation: str) -> Callable[[Path, Path], int]:
    """The command as a tool that returns its peak memory in bytes. Needs Debian's `time`."""

    def run(given: Path, output: Path) -> int:
        line = ["/usr/bin/time", "-f", "%M", *command, *operation, str(given), "-o", str(output)]
        return 1024 * int(subprocess.run(line, capture_output=True, text=True, check=True).stderr.split()[-1])

    return run


def race(tools: Mapping[str, Tool], given: Path, suffix: str, error: Callable[[Mesh], float]) -> dict[str, float]:
    seconds = dict.fromkeys(tools, float("inf"))
    outputs = {name: given.with_name(f"result{k}{suffix}") for k, name in enumerate(tools)}
    for _ in range(3):
        for name, tool in tools.items():
            began = time.perf_counter()
            tool(given, outputs[name])
            seconds[name] = min(seconds[name], time.perf_counter() - began)
    errors = {name: error(read_mesh(path)) for name, path in outputs.items()}
    for name in tools:
        print(f"  {name:20} {seconds[name]:7.2f} s, error {errors[name]:.3f}", flush=True)
    peers = [name for name in tools if name != "scanmend"]
    return {
        "time": seconds["scanmend"] / min(seconds[name] for name in peers),
        "error": errors["scanmend"] / min(errors[name] for name in peers),
    }


def big_mesh(corpus: Path) -> tuple[Mesh, Mesh]:
    """0.9 million vertices, with edges of unit length and noise of 0.2: noisy, then clean."""
    points, faces = read_mesh(corpus / "truth/fertility.ply")
    for _ in range(3):
        points, faces = igl.loop(points, faces)
    truth = Mesh(points / mean_edge(Mesh(points, faces)), faces.astype(np.int64))
    noise = np.random.default_rng(0).normal(size=(len(points), 1)) * 0.2
    return Mesh(truth.points + noise * igl.per_vertex_normals(*truth), truth.faces), truth


def big_cloud(corpus: Path, path: Path, count: int) -> Mesh:
    truth = read_mesh(corpus / "truth/fertility.ply")
    noise = np.random.default_rng(0).normal(size=(count, 3)) * 0.0007 * diagonal(truth)
    write_ply(path, Mesh(sample(truth, count, seed=1) + noise))
    return truth


def denoise(command: list[str], corpus: Path, given: Path) -> Figures:
    """MeshLib is left out: four times the vertices take it nine times as long, and minutes here."""
    noisy, truth = big_mesh(corpus)
    write_ply(given, noisy)
    tools = {
        "scanmend": ours(command, "denoise"),
        "MeshLab Taubin": meshlab(("apply_coord_taubin_smoothing", {})),
        "MeshLab two-step": meshlab(("apply_coord_two_steps_smoothing", {})),
    }
    return race(tools, given, ".ply", lambda result: denoised_mesh(result, noisy, truth)["angle"])


def detailed_mesh(corpus: Path) -> tuple[Mesh, Mesh]:
    """Sixty fused scans side by side, 0.9 million vertices with detail everywhere; and their truths."""
    scan, truth = (read_mesh(corpus / name) for name in ("fused/child_poisson.ply", "truth/child.ply"))
    shifts = np.argwhere(np.ones((5, 4, 3))) * 1.1 * np.ptp(truth.points, axis=0)
    faces = np.vstack([scan.faces + k * len(scan.points) for k in range(len(shifts))])
    return Mesh(np.vstack([scan.points + shift for shift in shifts]), faces), truth


def detailed(command: list[str], corpus: Path, given: Path) -> Figures:
    """The error is that of the first copy."""
    scans, truth = detailed_mesh(corpus)
    write_ply(given, scans)
    first = Mesh(scans.points, scans.faces[: len(scans.faces) // 60])
    tools = {"scanmend": ours(command, "denoise"), "MeshLab Taubin": meshlab(("apply_coord_taubin_smoothing", {}))}
    figures = race(
        tools, given, ".ply", lambda result: denoised_scan(Mesh(result.points, first.faces), first, truth)["angle"]
    )
    line = [*command, "denoise", given, "-o", given.with_name("result.ply"), "--threads", "2"]
    return figures | {"serial share": min(serial_share(line) for _ in range(3))}


def serial_share(line: list[Any]) -> float:
    """The time for which one of two threads is idle, over the processor time."""
    timed = subprocess.run(["/usr/bin/time", "-f", "%e %U %S", *line], capture_output=True, text=True, check=True)
    wall, user, system = map(float, timed.stderr.split()[-3:])
    return 2 * wall / (user + system) - 1


def holes(command: list[str], corpus: Path, given: Path) -> Figures:
    """3,000 small holes in that mesh, beside MeshLib, which also refines and fairs its patches."""
    scans = detailed_mesh(corpus)[0]
    centres = scans.points[np.random.default_rng(0).choice(len(scans.points), 3000, replace=False)]
    is_cut = cKDTree(centres).query(scans.points, distance_upper_bound=2.5 * mean_edge(scans))[0] < np.inf
    used, faces = np.unique(scans.faces[~is_cut[scans.faces].any(axis=1)], return_inverse=True)
    write_ply(given, Mesh(scans.points[used], faces.reshape(-1, 3)))

    def meshlib(path: Path, output: Path) -> None:
        work, settings = mr.loadMesh(str(path)), mr.FillHoleNicelySettings()
        settings.triangulateParams.metric = mr.getUniversalMetric(work)
        settings.subdivideSettings.maxEdgeLen = 1.3 * mean
        for hole in work.topology.findHoleRepresentiveEdges():
            mr.fillHoleNicely(work, hole, settings)
        mr.saveMesh(work, str(output))

    mean = mean_edge(scans)
    tools = {"scanmend": ours(command, "fill"), "MeshLib": meshlib}
    return race(tools, given, ".ply", lambda result: 100 * distance(scans.points[is_cut], result).mean() / mean)


def simplify(command: list[str], corpus: Path, given: Path) -> Figures:
    """That mesh to a twentieth of its faces, beside MeshLib's parallel decimation."""
    scans = detailed_mesh(corpus)[0]
    write_ply(given, scans)
    faces = len(scans.faces) // 20

    def meshlib(path: Path, output: Path) -> None:
        work, settings = mr.loadMesh(str(path)), mr.DecimateSettings()
        work.packOptimally()
        settings.maxError, settings.maxDeletedFaces = 1e9, len(scans.faces) - faces
        settings.packMesh, settings.subdivideParts = True, 64
        mr.decimateMesh(work, settings)
        mr.saveMesh(work, str(output))

    tools = {"scanmend": ours(command, "simplify", "--faces", str(faces)), "MeshLib": meshlib}
    return race(tools, given, ".ply", lambda result: surface(result, scans, scans)["distance"])


def scale(command: list[str], corpus: Path, given: Path) -> Figures:
    """growth: time per vertex at 9 million vertices over that at 0.9 million."""
    (points, faces), seconds = big_mesh(corpus)[0], []
    for copies in (1, 10):
        moved = [points + np.array([1.1 * k * np.ptp(points[:, 0]), 0, 0]) for k in range(copies)]
        write_ply(given, Mesh(np.vstack(moved), np.vstack([faces + k * len(points) for k in range(copies)])))
        began = time.perf_counter()
        peak = ours(command, "denoise")(given, given.with_name("result.ply"))
        seconds.append((time.perf_counter() - began) / copies)
    return {"growth": seconds[1] / seconds[0], "bytes per vertex": peak / (10 * len(points))}


def points(command: list[str], corpus: Path, given: Path) -> Figures:
    truth = big_cloud(corpus, given, 500_000)
    tools = {"scanmend": ours(command, "denoise"), "CGAL jet": cgal_jet}
    return race(tools, given, ".xyz", lambda result: 1e4 * distance(result.points, truth).mean() / diagonal(truth))


def reconstruct(command: list[str], corpus: Path, given: Path) -> Figures:
    truth = big_cloud(corpus, given, 500_000)
    poisson = meshlab(
        ("compute_normal_for_point_clouds", {"k": 30}),
        ("generate_surface_reconstruction_screened_poisson", {"depth": 9}),
        ("meshing_repair_non_manifold_edges", {}),
    )
    tools = {"scanmend": ours(command, "reconstruct"), "screened Poisson": poisson}
    return race(tools, given, ".ply", lambda result: surface(result, truth, truth)["distance"])


def main() -> int:
    jobs = {job.__name__: job for job in (denoise, detailed, scale, holes, simplify, points, reconstruct)}
    parser = parser_for(__doc__)
    parser.add_argument("jobs", nargs="*", help=f"of {', '.join(jobs)}; all if none is named")
    options, targets, verdicts, missed = parser.parse_args(), targets_of("speed"), [], False
    for name in options.jobs or jobs:
        print(name, flush=True)
        try:
            with tempfile.TemporaryDirectory() as folder:
                figures = jobs[name](options.command, options.data / "corpus", Path(folder) / "given.ply")
        except subprocess.CalledProcessError as fault:
            missed = True
            verdicts.append(f"{name} exits with {fault.returncode}")
            continue
        for measure, target in targets[name].items():
            missed |= not figures[measure] <= target
            verdicts.append(f"{name} {measure} {figures[measure]:.3g} (target {target})")
    print(("short: " if missed else "met: ") + "; ".join(verdicts))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

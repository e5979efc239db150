"""From a raw scan to a sound mesh, a printable solid and a light asset."""

from __future__ import annotations

import json

import numpy as np
import trimesh

from ..formats import Mesh, write_ply
from ..measures import distance, face_normals, faces_per_edge, mean_edge, sample
from .common import Bench, Verdicts, case, crossings, load, parts, welded
from .textured import colour_errors, write_ball


def largest_part(mesh: Mesh) -> Mesh:
    part = parts(mesh)
    return Mesh(mesh.points, mesh.faces[part == np.bincount(part, face_normals(mesh)[1]).argmax()])


def faults(mesh: Mesh) -> dict[str, int]:
    sides = np.stack([mesh.faces, mesh.faces[:, [1, 2, 0]]], axis=2).reshape(-1, 2)
    return {
        "non-manifold edges": int((faces_per_edge(mesh.faces) > 2).sum()),
        "miswound edges": len(sides) - len(np.unique(sides, axis=0)),
        "collapsed faces": int((np.diff(np.sort(mesh.faces), axis=1) == 0).any(axis=1).sum()),
        "scraps": int((np.bincount(parts(mesh)) < 20).sum()),
    }


@case
def repair_makes_a_scan_sound(bench: Bench) -> Verdicts:
    for path in bench.files("scans"):
        given, result = welded(load(path)), welded(bench.on(path, "repair"))
        left = {name: count for name, count in faults(result).items() if count}
        before, after = crossings(given), crossings(result)
        stayed = np.mean(distance(sample(largest_part(given), 20_000), result) < 0.01 * mean_edge(given))
        yield (
            not left and after <= before / 10 and stayed > 0.98,
            (f"{path.name}: left {left}; {before} to {after} crossing faces; {stayed:.1%} of the main part stayed"),
        )


@case
def repair_keeps_a_model_s_small_parts(bench: Bench) -> Verdicts:
    for path in bench.files("modelled"):
        given = load(path)
        stayed = np.mean(distance(sample(given, 20_000), bench.on(path, "repair")) < 1e-5 * np.ptp(given.points))
        yield stayed > 0.999, f"{path.name}: {stayed:.1%} stayed"


@case
def clean_makes_a_printable_solid(bench: Bench) -> Verdicts:
    for path in bench.files("scans"):
        bench.run("clean", path, "-o", "solid.stl", "--solid")
        given, result = welded(load(path)), welded(load(bench.folder / "solid.stl"))
        left = faults(result) | {
            "open edges": int((faces_per_edge(result.faces) == 1).sum()),
            "crossing faces": crossings(result),
        }
        left = {name: count for name, count in left.items() if count}
        near = np.mean(distance(sample(largest_part(given), 20_000), result) < mean_edge(given))
        volume = trimesh.Trimesh(*result, process=False).volume
        yield (
            not left and volume > 0 and near > 0.95,
            f"{path.name}: left {left}; {near:.1%} of the scan is within an edge",
        )


@case
def simplify_keeps_the_texture(bench: Bench) -> Verdicts:
    write_ball(bench.folder, bench.rng, holes=0)
    bench.run("simplify", "ball.obj", "-o", "light.glb", "--faces", 4000)
    light, errors = welded(load(bench.folder / "light.glb")), colour_errors(bench.folder / "light.glb")[1]
    yield (
        3600 <= len(light.faces) <= 4000 and (faces_per_edge(light.faces) == 2).all(),
        f"{len(light.faces)} faces, which must be closed",
    )
    yield (
        errors.mean() < 3 and np.mean(errors > 30) < 0.005,
        f"colours are {errors.mean():.1f} steps off, and {np.mean(errors > 30):.1%} over 30",
    )


@case
def info_says_whether_it_prints(bench: Bench) -> Verdicts:
    ball = trimesh.creation.icosphere(3)
    points, faces = np.array(ball.vertices), np.array(ball.faces)
    models = {
        "a ball": (Mesh(points, faces), True, False),
        "an open ball": (Mesh(points, faces[1:]), False, False),
        "two balls that cut": (
            Mesh(np.vstack([points, points + 0.61]), np.vstack([faces, faces + len(points)])),
            True,
            True,
        ),
    }
    for name, (mesh, is_closed, cuts) in models.items():
        write_ply(bench.folder / "model.ply", mesh)
        facts = json.loads(bench.run("info", "model.ply", "--json").stdout)
        said = facts.get("watertight"), facts.get("self_intersections")
        yield (
            said[0] is is_closed and said[1] is not None and bool(said[1]) == cuts,
            f"{name}: watertight, self_intersections = {said}",
        )

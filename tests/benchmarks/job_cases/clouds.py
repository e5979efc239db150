"""Clouds as scanners give them."""

from __future__ import annotations

import numpy as np
from plyfile import PlyData, PlyElement

from ..formats import Floats, Mesh
from ..measures import distance, face_normals, faces_per_edge
from .common import Bench, Verdicts, case, crossings, load, rms, unit, welded


def facing_origin(mesh: Mesh) -> float:
    normals, areas = face_normals(mesh)
    return float(np.average((normals * mesh.points[mesh.faces[:, 0]]).sum(axis=1) < 0, weights=areas))


def room(rays: Floats, half: Floats) -> Floats:
    """How far each ray from the middle of a box goes."""
    return 1 / (np.abs(rays) / half).max(axis=1)


@case
def stored_normals_give_the_side(bench: Bench) -> Verdicts:
    rays, half = unit(bench.rng.normal(size=(20_000, 3))), bench.rng.uniform(1.4, 3, 3)
    points = rays * (room(rays, half) + 0.003 * bench.rng.normal(size=len(rays)))[:, None]
    for side in (1, -1):
        normals = -side * np.sign(rays) * np.eye(3)[(np.abs(rays) / half).argmax(axis=1)]
        rows = np.rec.fromarrays(np.hstack([points, normals]).T.astype("f4"), formats=None, names="x,y,z,nx,ny,nz")
        PlyData([PlyElement.describe(rows, "vertex")]).write(bench.folder / "room.ply")
        inward = facing_origin(bench.on(bench.folder / "room.ply", "reconstruct"))
        bench.on(bench.folder / "room.ply", "denoise", "--normals")
        vertex = PlyData.read(bench.folder / "result.ply")["vertex"]
        same = np.mean(sum(vertex[name] * normal for name, normal in zip(("nx", "ny", "nz"), normals.T)) > 0)
        agree = inward if side == 1 else 1 - inward
        yield min(agree, same) > 0.99, f"{agree:.0%} of the faces and {same:.0%} of the new normals are on their side"


@case
def repeated_frames_help(bench: Bench) -> Verdicts:
    tilt, turn = np.reshape(np.meshgrid(np.linspace(-1.2, 1.2, 120), np.arange(120) * np.pi / 60), (2, -1))
    rays, half = (
        np.column_stack([np.cos(tilt) * np.cos(turn), np.cos(tilt) * np.sin(turn), np.sin(tilt)]),
        np.array([6, 4, 1.5]),
    )
    ranges, errors = room(rays, half), {}
    for frames in (1, int(bench.rng.integers(8, 14))):
        noisy = ranges + 0.01 * bench.rng.normal(size=(frames, len(rays)))
        cloud = Mesh((rays * noisy[..., None]).reshape(-1, 3))
        errors[frames] = 1000 * rms((np.abs(bench.on(cloud, "denoise").points) - half).max(axis=1))
    yield errors[frames] <= errors[1], f"{errors[frames]:.1f} mm is left of {frames} frames, and {errors[1]:.1f} of one"
    left = len(bench.on(cloud, "denoise", "--remove-outliers").points) / len(cloud.points)
    yield left > 0.99, f"{left:.1%} of the points pass for inliers"
    missed = np.mean(distance(rays * ranges[:, None], bench.on(cloud, "reconstruct")) > 0.05)
    yield missed < 0.02, f"the mesh misses {missed:.1%}"


@case
def thin_parts_are_meshed(bench: Bench) -> Verdicts:
    body, spacing = unit(bench.rng.normal(size=(40_000, 3))), np.sqrt(4 * np.pi / 40_000)
    turn, spread = bench.rng.uniform(0, 2 * np.pi, 350), bench.rng.random((330, 2))
    thin = {
        "a fin": np.column_stack([0.2 * (spread[:, 0] - 0.5), np.zeros(330), 1 + 0.5 * spread[:, 1]]),
        "a mast": np.column_stack([spacing * np.cos(turn), spacing * np.sin(turn), 1 + bench.rng.random(350)]),
    }
    for name, part in thin.items():
        points = np.vstack([body, part])
        mesh = bench.on(Mesh(points + 0.05 * spacing * bench.rng.normal(size=points.shape)), "reconstruct")
        lost = np.mean(distance(part, mesh) > 3 * spacing)
        yield lost < 0.15, f"{name} loses {lost:.0%}"


@case
def trees_and_wires_stay(bench: Bench) -> Verdicts:
    rng, along = bench.rng, np.tile(np.arange(0, 100, 0.3), 3)
    ground = np.column_stack([100 * rng.random((60_000, 2)), np.zeros(60_000)])
    wires = np.column_stack([along, np.repeat([49, 50, 51], len(along) // 3), 18 + (along - 50) ** 2 / 800])
    crowns = np.column_stack([10 + 80 * rng.random((25, 2)), np.full(25, 9)])[:, None]
    trees = (crowns + 3 * unit(rng.normal(size=(25, 1200, 3))) * np.cbrt(rng.random((25, 1200, 1)))).reshape(-1, 3)
    truth = np.vstack([ground, wires, trees])
    errors = bench.on(Mesh(truth + 0.02 * rng.normal(size=truth.shape)), "denoise").points - truth
    on_ground, on_wires, in_trees = np.split(errors, np.cumsum([len(ground), len(wires)]))
    for name, error, limit in (
        ("ground", on_ground[:, 2], 0.008),
        ("wires", on_wires[:, 1:], 0.021),
        ("foliage", in_trees, 0.04),
    ):
        yield rms(error) < limit, f"a noise of 20 mm becomes {1000 * rms(error):.0f} on the {name}"


@case
def flying_points_are_outliers(bench: Bench) -> Verdicts:
    v, u = np.indices((200, 200)).reshape(2, -1) - 100
    depth = (
        1000
        + 600 * np.clip((np.hypot(u, v) - bench.rng.uniform(50, 70)) / 3 + 0.5, 0, 1)
        + 3 * bench.rng.normal(size=len(u))
    )
    result = bench.on(
        Mesh(np.column_stack([u * depth / 300, v * depth / 300, depth])), "denoise", "--remove-outliers"
    ).points[:, 2]
    before, after = (np.abs(z - 1300) < 250 for z in (depth, result))
    yield after.sum() < 0.15 * before.sum(), f"{after.sum()} of {before.sum()} are left"
    yield (~after).sum() > 0.99 * (~before).sum(), f"{(~after).sum()} of {(~before).sum()} good points are left"


@case
def a_real_scene_is_meshed(bench: Bench) -> Verdicts:
    """Each was scanned from the origin. A twentieth of its points is held back."""
    for path in bench.files("scenes"):
        points = bench.rng.permutation(np.unique(load(path).points, axis=0))
        held, mesh = points[: len(points) // 20], welded(bench.on(Mesh(points[len(points) // 20 :]), "reconstruct"))
        near = np.mean(distance(held, mesh) < 0.01 * np.linalg.norm(held, axis=1))
        yield near > 0.88, f"{path.name}: {near:.1%} of the held points are within 1% of their range"
        yield facing_origin(mesh) > 0.85, f"{path.name}: {facing_origin(mesh):.0%} of the area faces the scanner"
        torn = int((faces_per_edge(mesh.faces) > 2).sum())
        yield (
            not torn and not crossings(mesh),
            f"{path.name}: {torn} non-manifold edges, {crossings(mesh)} crossing faces",
        )

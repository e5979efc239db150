"""New surface never makes a model worse."""

from __future__ import annotations

import itertools

import numpy as np
import trimesh
from scipy.spatial import cKDTree

from ..formats import Mesh
from ..measures import distance, mean_edge
from .common import Bench, Verdicts, case, crossings, load, tube, unit, welded
from .textured import colour_errors, write_ball


@case
def a_level_cut_gets_a_flat_cap(bench: Bench) -> Verdicts:
    count = bench.rng.integers(90, 140)
    for noise in (0, 0.005, 0.025, 0.1):
        points, faces = tube(np.full((count, 75), count / (2 * np.pi)))
        heights = bench.on(Mesh(points + noise * bench.rng.normal(size=points.shape), faces), "fill").points[:, 2]
        bulge = max(-heights.min(), heights.max() - 74)
        yield len(heights) > len(points) and bulge < 1, f"at a noise of {noise}, a cap stands out by {bulge:.1f} edges"


@case
def patches_have_no_spikes_or_crossings(bench: Bench) -> Verdicts:
    for path in bench.files("holed"):
        given = load(path)
        result = bench.on(given, "fill")
        corners = result.points[result.faces[len(given.faces) :]]
        longest = np.linalg.norm(corners - corners[:, [1, 2, 0]], axis=2).max(initial=0) / mean_edge(given)
        yield 0 < longest < 6, f"{path.name}: the longest new edge is {longest:.1f} mean edges"
        before, after = crossings(welded(given)), crossings(welded(result))
        yield after <= before, f"{path.name}: {before} to {after} crossing faces"


@case
def patches_get_the_colour_round_them(bench: Bench) -> Verdicts:
    middles = write_ball(bench.folder, bench.rng, holes=6)
    atlas = (bench.folder / "ball.png").read_bytes()
    for name in ("filled.obj", "filled.glb"):
        bench.run("fill", "ball.obj", "-o", name)
        places, errors = colour_errors(bench.folder / name)
        gap = cKDTree(middles).query(unit(places))[0]
        inside, outside = errors[gap < 0.15], errors[gap > 0.2]
        yield (
            len(inside) > 500 and np.mean(inside > 30) < 0.005 and inside.mean() < 8,
            (f"{name}: patches are {inside.mean():.1f} steps off, and {np.mean(inside > 30):.0%} of them over 30"),
        )
        yield outside.mean() < 2, f"{name}: the rest is {outside.mean():.1f} steps off"
    yield atlas == (bench.folder / "ball.png").read_bytes(), "the input's texture is as it was"


@case
def upsampling_keeps_a_low_roof_flat(bench: Bench) -> Verdicts:
    walls, rise = list(itertools.product((-1, 1), repeat=3)), np.tan(np.radians(bench.rng.uniform(10, 18)))
    for name, ridge in (("gable", [(0, -1, 1 + rise), (0, 1, 1 + rise)]), ("hip", [(0, 0, 1 + rise)])):
        hull = trimesh.convex.convex_hull(np.array(walls + ridge, float))
        house = Mesh(np.array(hull.vertices), np.array(hull.faces))
        bend = distance(bench.on(house, "upsample", "--factor", 4).points, house).max() / 2
        yield bend < 0.002, f"a {name} roof bends by {bend:.1%} of the house's width"

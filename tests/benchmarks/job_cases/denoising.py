"""Denoising meshes: what must stay, and what must go."""

from __future__ import annotations

import igl
import numpy as np
import trimesh
from scipy import ndimage
from scipy.spatial import cKDTree

from ..formats import Mesh, read_mesh
from ..measures import distance, face_normals, mean_edge
from .common import Bench, Verdicts, case, crossings, kept, load, rms, terrain, tube, welded


@case
def modelled_meshes_stay(bench: Bench) -> Verdicts:
    for path in bench.files("modelled"):
        bench.run("denoise", path, "-o", path.name)
        move = np.abs(load(bench.folder / path.name).points - load(path).points).max()
        yield move == 0, f"{path.name} moved by {move:.3g}"
    scraps = Mesh(bench.rng.random((6, 3)).astype(np.float32).astype(float), np.array([[0, 1, 2], [3, 4, 5]]))
    move = np.abs(bench.on(scraps, "denoise").points - scraps.points).max()
    yield move == 0, f"two lone triangles moved by {move:.3g}"


@case
def clean_relief_stays(bench: Bench) -> Verdicts:
    period = bench.rng.choice([8, 10, 12])
    turn, height = np.indices((240, 100))
    knurl = 0.5 * np.minimum(*(np.abs((turn + sign * height) % period - period / 2) for sign in (1, -1)))
    radii = np.hypot(*bench.on(tube(38.2 + knurl), "denoise").points[:, :2].T)
    shares = {"a knurled grip": kept(radii, knurl.ravel())}
    ball = trimesh.creation.icosphere(6)
    gap = cKDTree(trimesh.creation.icosphere(3).vertices).query(ball.vertices)[0]
    dimples = -bench.rng.uniform(0.008, 0.014) * np.maximum(0, 1 - (gap / 0.065) ** 2)
    result = bench.on(Mesh(ball.vertices * (1 + dimples)[:, None], np.array(ball.faces)), "denoise")
    shares["a golf ball"] = kept(np.linalg.norm(result.points, axis=1), dimples)
    weave = 0.4 * np.prod(np.sin(2 * np.pi * np.indices((150, 150)) / bench.rng.uniform(6, 9)), axis=0)
    shares["a weave"] = kept(bench.on(terrain(weave), "denoise").points[:, 2], weave.ravel())
    yield from ((share > 0.95, f"{name} keeps {share:.0%}") for name, share in shares.items())


@case
def relief_above_the_noise_stays(bench: Bench) -> Verdicts:
    (x, y), size = np.indices((200, 200)), bench.rng.integers(6, 10)
    reliefs = {
        "ribs": (np.sin(2 * np.pi * x / size), 0.2),
        "low ribs": (0.5 * np.sin(np.pi * x / size), 0.05),
        "ribs on a third": (0.5 * np.sin(2 * np.pi * x / (size + 3)) * (y < 65), 0.1),
        "brick joints": (-1.0 * ((x % (size + 4) < 2) | ((y + 12 * (x // (size + 4) % 2)) % 24 < 2)), 0.2),
        "plank grooves": (-1.0 * (x % (2 * size) < 2), 0.2),
    }
    for name, (relief, noise) in reliefs.items():
        result = bench.on(terrain(relief + noise * bench.rng.normal(size=x.shape)), "denoise").points
        share, left = kept(result[:, 2], relief.ravel()), rms(distance(result, terrain(relief))) / noise
        yield share > 0.8 and left < 0.7, f"{name} keep {share:.0%}, with {left:.0%} of the noise"


@case
def spikes_go(bench: Bench) -> Verdicts:
    truth = read_mesh(bench.corpus / "truth/child.ply")
    edge, normals = mean_edge(truth), igl.per_vertex_normals(*truth)
    for noise in (0, 0.03, 0.2):
        heights, spikes = noise * bench.rng.normal(size=len(normals)), bench.rng.choice(len(normals), 40, replace=False)
        heights[spikes] = np.geomspace(2.5, 30, 40)
        result = bench.on(Mesh(truth.points + edge * heights[:, None] * normals, truth.faces), "denoise")
        left = (distance(result.points[spikes], truth) > 0.7 * edge).sum()
        yield left <= 2, f"{left} of 40 are left at a noise of {noise}"


@case
def wide_lumps_go_on_request(bench: Bench) -> Verdicts:
    gable = 0.6 * np.abs(np.indices((201, 201))[0] - 100.0)
    lumps = ndimage.gaussian_filter(bench.rng.normal(size=gable.shape), 4, mode="wrap")
    given = terrain(gable + 0.5 * lumps / lumps.std())
    before, after = (
        distance(m.points, terrain(gable)) for m in (given, bench.on(given, "denoise", "--noise-width", 20))
    )
    ridge = np.abs(given.points[:, 0] - 100) < 4
    yield rms(after) < 0.45 * rms(before), f"{rms(after) / rms(before):.0%} of lumps 16 edges wide is left"
    yield rms(after[ridge]) < 0.8 * rms(before[ridge]), f"{rms(after[ridge]) / rms(before[ridge]):.0%} at the ridge"


@case
def a_real_segmentation_comes_out_even(bench: Bench) -> Verdicts:
    for path in bench.files("masks"):
        given = load(path)
        result = bench.on(given, "denoise")
        turned = (face_normals(given)[0] * face_normals(result)[0]).sum(axis=1) < np.cos(np.radians(2))
        bends = [
            np.mean(trimesh.Trimesh(*m, process=False).face_adjacency_angles > np.radians(30)) for m in (given, result)
        ]
        yield (
            bends[1] < 0.25 * bends[0],
            f"{path.name}: edges bent by over 30 degrees go from {bends[0]:.1%} to {bends[1]:.1%}",
        )
        yield turned.mean() > 0.75, f"{path.name}: {turned.mean():.0%} of the faces turned"


@case
def no_new_crossings(bench: Bench) -> Verdicts:
    for path in [*bench.files("scans"), bench.corpus / "real/kitchen_fused.ply"]:
        before = crossings(welded(load(path)))
        for strength in (1, 10):
            after = crossings(welded(bench.on(path, "denoise", "--strength", strength)))
            yield after <= before, f"{path.name} at strength {strength}: {before} to {after} crossing faces"

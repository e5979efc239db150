"""A textured ball whose atlas is in many charts, as photogrammetry's are. Unused texels are magenta."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from scipy.spatial import cKDTree

from ..formats import Floats
from .common import unit

CHARTS, CELL = 64, 128


def true_colour(points: Floats) -> Floats:
    return np.array([110, 150, 90]) + 60 * np.sin(unit(points) @ np.array([[2.0, 0, 1], [0, 2, 1], [1, 1, -2]]))


def write_ball(folder: Path, rng: np.random.Generator, holes: int) -> Floats:
    """Writes ball.obj, and returns the middles of its holes. What they cut out is not in the atlas."""
    ball = trimesh.creation.icosphere(5)
    turns, heights = np.arange(CHARTS) * 2.399963, 1 - (2 * np.arange(CHARTS) + 1) / CHARTS
    seeds = np.column_stack([np.cos(turns) * np.sqrt(1 - heights**2), np.sin(turns) * np.sqrt(1 - heights**2), heights])
    middles = unit(seeds[rng.permutation(CHARTS)[:holes]] + 0.12 * rng.normal(size=(holes, 3)))
    keep = cKDTree(middles).query(ball.triangles_center)[0] > 0.17 if holes else slice(None)
    faces, centres = ball.faces[keep], ball.triangles_center[keep]
    chart, atlas, uvs = (
        cKDTree(seeds).query(centres)[1],
        np.full((8 * CELL, 8 * CELL, 3), (255, 0, 255), np.uint8),
        np.zeros((len(faces), 3, 2)),
    )
    for index, seed in enumerate(seeds):
        across = unit(np.cross(seed, rng.normal(size=3)))
        frame, corner, own = (
            np.stack([across, np.cross(seed, across)]),
            np.array(divmod(index, 8)) * CELL,
            chart == index,
        )
        uvs[own] = (corner + CELL * (0.5 + ball.vertices[faces[own]] @ frame.T / 0.9)) / (8 * CELL)
        flat = ((np.indices((CELL, CELL)).reshape(2, -1).T + 0.5) / CELL - 0.5) * 0.9
        places = flat @ frame + np.sqrt(1 - (flat**2).sum(axis=1))[:, None] * seed
        is_used = cKDTree(centres[own]).query(places)[0] < 0.04
        u, v = (np.indices((CELL, CELL)).reshape(2, -1).T + corner)[is_used].T
        atlas[8 * CELL - 1 - v, u] = true_colour(places[is_used])
    Image.fromarray(atlas).save(folder / "ball.png")
    (folder / "ball.mtl").write_text("newmtl skin\nKd 1 1 1\nmap_Kd ball.png\n")
    uvs, corners = np.unique(uvs.reshape(-1, 2).round(6), axis=0, return_inverse=True)
    lines = [
        "mtllib ball.mtl",
        *(f"v {x:.7f} {y:.7f} {z:.7f}" for x, y, z in ball.vertices),
        *(f"vt {u} {v}" for u, v in uvs),
        "usemtl skin",
    ]
    lines += ["f " + " ".join(f"{a + 1}/{b + 1}" for a, b in zip(*pair)) for pair in zip(faces, corners.reshape(-1, 3))]
    (folder / "ball.obj").write_text("\n".join(lines) + "\n")
    return middles


def colour_errors(path: Path) -> tuple[Floats, Floats]:
    """Random places on a model, and how far its texture is from the true colour at each, in 8-bit steps."""
    places, errors, rng = [], [], np.random.default_rng(0)
    for mesh in trimesh.load_scene(path, process=False).dump():
        face = rng.choice(len(mesh.faces), int(5000 * mesh.area) + 1, p=mesh.area_faces / mesh.area)
        weights, material = rng.dirichlet(np.ones(3), len(face)), getattr(mesh.visual, "material", None)
        places.append(np.einsum("nk,nkd->nd", weights, mesh.triangles[face]))
        image = getattr(material, "image", None) or getattr(material, "baseColorTexture", None)
        if image is None:
            errors.append(np.full(len(face), 255.0))
            continue
        u, v = np.einsum("nk,nkd->dn", weights, mesh.visual.uv[mesh.faces[face]]) % 1
        texels = np.asarray(image.convert("RGB"))[
            image.height - 1 - (v * image.height).astype(int), (u * image.width).astype(int)
        ]
        errors.append(np.abs(texels - true_colour(places[-1])).max(axis=1))
    return np.vstack(places), np.concatenate(errors)

"""Times fill and upsample against denoise, on binary PLY files of a million vertices.

Usage: python -m benchmarks.fill_speed, after a release build. It exits 1 if a limit is missed.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from support import COMMAND, noisy_torus, succeed

from .formats import Floats, Ints, Mesh, write_ply

RINGS, SIDES = 1600, 640


def triangles_of(quads: Ints) -> Ints:
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def timed(folder: Path, points: Floats, triangles: Ints, *words: str) -> float:
    """Seconds for the whole command."""
    write_ply(folder / "in.ply", Mesh(points, triangles))
    began = time.perf_counter()
    done = succeed(COMMAND, *words, folder / "in.ply", "-o", folder / "out.ply")
    seconds = time.perf_counter() - began
    print(f"{seconds:6.2f} s  {' '.join(words)}: {done.stderr.strip()}")
    return seconds


def thousand_holes(quads: Ints) -> Ints:
    """Each is 10 rings long and 16 sides wide, which is about round."""
    ring, side = np.divmod(np.arange(len(quads)), SIDES)
    return quads[np.hypot((ring % 32 - 16) / 5, (side % 32 - 16) / 8) > 1]


def collar(edges: int) -> tuple[Floats, Ints]:
    """A strip of a gently waving surface round a hole with so many edges."""
    ring, step = np.indices((8, edges)).reshape(2, -1)
    angle, radius = 2 * np.pi * step / edges, edges / (2 * np.pi)
    x, y = (radius + ring) * np.cos(angle), (radius + ring) * np.sin(angle)
    quads = np.column_stack([(ring + a) * edges + (step + b) % edges for a, b in ((0, 0), (1, 0), (1, 1), (0, 1))])
    return np.column_stack([x, y, 0.1 * radius * np.sin(2 * x / radius) * y / radius]), triangles_of(quads[ring < 7])


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    points, quads = noisy_torus(RINGS)
    denoise = timed(folder, points, triangles_of(quads), "denoise")
    points, quads = noisy_torus(RINGS, sigma=0.02)
    rows = [
        ("1,000 holes, in denoises", timed(folder, points, triangles_of(thousand_holes(quads)), "fill") / denoise, 1)
    ]
    for factor in 2, 4:
        points, quads = noisy_torus(RINGS // factor, sigma=0)
        seconds = timed(folder, points, triangles_of(quads), "upsample", "--factor", str(factor))
        rows.append((f"upsampling by {factor} to as many vertices, in denoises", seconds / denoise, 1))
    short, long = (timed(folder, *collar(edges), "fill") for edges in (2500, 10_000))
    rows.append(("the power of the rim's length that time grows with", np.log(long / short) / np.log(4), 2))

for name, figure, limit in rows:
    print(f"{name}: {figure:.2f} (limit {limit})")
sys.exit(any(figure > limit for _, figure, limit in rows))

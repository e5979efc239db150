"""Measures time per point and peak memory on a noisy torus, at 500,000 points and at five million.

Usage: python -m benchmarks.cloud_speed [OPERATION [COUNT ...]], after a release build. It needs GNU time.
The operation is reconstruct unless it is given.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from support import COMMAND, MAJOR, MINOR, succeed

from .formats import Mesh, write_ply


def write_cloud(path: Path, count: int) -> None:
    """Evenly by area, with noise of half the spacing."""
    rng = np.random.default_rng(0)
    u, v, chance = rng.random((3, 2 * count)) * [[2 * np.pi], [2 * np.pi], [MAJOR + MINOR]]
    ring = MAJOR + MINOR * np.cos(v)
    points = np.column_stack([ring * np.cos(u), ring * np.sin(u), MINOR * np.sin(v)])[chance < ring][:count]
    points += rng.normal(size=points.shape) * np.pi * np.sqrt(MAJOR * MINOR / count)
    write_ply(path, Mesh(points))


operation, *counts = sys.argv[1:] or ["reconstruct"]
each = []
with tempfile.TemporaryDirectory() as scratch:
    given, result = Path(scratch) / "given.ply", Path(scratch) / "result.ply"
    for count in map(int, counts or ["500000", "5000000"]):
        write_cloud(given, count)
        done = succeed("/usr/bin/time", "-f", "%e %U %M", COMMAND, operation, given, "-o", result)
        seconds, user, peak = map(float, done.stderr.split()[-3:])
        each.append(1e6 * seconds / count)
        print(done.stderr.splitlines()[0])
        print(f"{count} points: {seconds} s ({user} s of CPU), {each[-1]:.1f} µs a point, {peak * 1024e-9:.2f} GB")
print(f"time per point grows {each[-1] / each[0]:.2f} times")

"""Times the operator against the Python call on the same million vertices.

Usage: python -m benchmarks.blender_speed ZIP, with a Python that has bpy.
"""

from __future__ import annotations

import os
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np

SIDE, RUNS = 1000, 3


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def race(bpy: Any, archive: str) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
    import scanmend

    bpy.ops.mesh.primitive_grid_add(x_subdivisions=SIDE - 1, y_subdivisions=SIDE - 1, size=SIDE - 1)
    mesh = bpy.context.object.data
    points, quads = np.empty((SIDE * SIDE, 3), np.float32), np.empty((len(mesh.polygons), 4), np.int32)
    mesh.vertices.foreach_get("co", points.ravel())
    mesh.loops.foreach_get("vertex_index", quads.ravel())
    points[:, 2] = 5 * np.sin(points[:, 0] / 20) + np.random.default_rng(0).normal(0, 0.2, len(points))
    call, operator = [], []
    for _ in range(RUNS):
        mesh.vertices.foreach_set("co", points.ravel())
        mesh.update()
        bpy.context.view_layer.update()
        call.append(seconds(lambda: scanmend.denoise(points, quads)))
        operator.append(seconds(bpy.ops.scanmend.denoise))
    print(f"Python {min(call):.2f} s, operator {min(operator):.2f} s, ratio {min(operator) / min(call):.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as profile:
        os.environ["BLENDER_USER_RESOURCES"] = profile
        race(__import__("bpy"), os.path.abspath(sys.argv[1]))

"""What the hosts' benchmarks share. With --processor they count processor time, once, for a machine that is busy."""

from __future__ import annotations

import importlib
import os
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

SIDE, STRENGTHS = 1000, (0.8, 0.5, 0.3)


def processor_time() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


CLOCK, RUNS = (processor_time, 1) if "--processor" in sys.argv else (time.perf_counter, 3)


def install_extension(archive: str | os.PathLike[str]) -> Any:
    """Into the profile that BLENDER_USER_RESOURCES names. Its package can then be imported too."""
    bpy: Any = importlib.import_module("bpy")
    bpy.ops.wm.read_homefile(use_empty=True)
    path = os.path.abspath(archive)
    bpy.ops.extensions.package_install_files(filepath=path, repo="user_default", enable_on_install=True)
    return importlib.import_module("bl_ext.user_default.scanmend")


def noisy_sheet() -> tuple[NDArray[Any], NDArray[Any]]:
    """Points and quads, numbered as Blender's Grid is."""
    y, x = np.indices((SIDE, SIDE)).reshape(2, -1)
    points = np.column_stack([x, y, 5 * np.sin(x / 20) + np.random.default_rng(0).normal(0, 0.2, len(x))])
    corners = np.flatnonzero((x < SIDE - 1) & (y < SIDE - 1))[:, None] + np.array([0, 1, SIDE + 1, SIDE])
    return points.astype(np.float32), corners.astype(np.int32)


def seconds(work: Callable[[], object]) -> float:
    began = CLOCK()
    work()
    return CLOCK() - began


def show(what: str, taken: float, other: float | None = None, of: str = "a first run") -> None:
    print(f"{what}: {1000 * taken:.0f} ms" + (f", {taken / other:.3f} of {of}" if other else ""), flush=True)

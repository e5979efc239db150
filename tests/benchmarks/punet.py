"""The field's standard test of point cloud denoising, beside the best published figures.

Luo and Hu's protocol (2021): 20 shapes in the unit sphere, Gaussian noise in each axis, and the
Chamfer distance to the clean points, times 10,000. It rewards even spacing as well as a true surface.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from .arguments import parser_for, targets_of
from .formats import Mesh, read_mesh, write_ply

# Taken from summaries of the papers, and not checked against their own tables.
PUBLISHED = {
    (10_000, 0.01): (1.829, "DSNet"),
    (10_000, 0.02): (2.441, "PD-LTS"),
    (10_000, 0.03): (3.077, "PD-Refiner"),
    (50_000, 0.01): (0.466, "PD-Refiner"),
    (50_000, 0.02): (0.603, "DSNet"),
    (50_000, 0.03): (1.258, "SIMPC"),
}


def chamfer(command: list[str], path: Path, noise: float, folder: Path) -> float:
    clean = read_mesh(path).points
    clean -= (clean.max(axis=0) + clean.min(axis=0)) / 2
    clean /= np.linalg.norm(clean, axis=1).max()
    write_ply(folder / "given.ply", Mesh(clean + noise * np.random.default_rng(0).normal(size=clean.shape)))
    subprocess.run([*command, "denoise", folder / "given.ply", "-o", folder / "result.ply", "--quiet"], check=True)
    result = read_mesh(folder / "result.ply").points
    return 1e4 * sum((cKDTree(a).query(b)[0] ** 2).mean() for a, b in ((clean, result), (result, clean)))


def main() -> int:
    options, ratios = parser_for(__doc__).parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        for (count, noise), (best, method) in PUBLISHED.items():
            paths = sorted((options.data / f"corpus/punet/{count}").glob("*.ply"))
            ours = np.mean([chamfer(options.command, path, noise, Path(folder)) for path in paths])
            ratios.append(ours / best)
            print(f"{count} points, noise {noise:.0%}: {ours:.3f} ({method} {best})", flush=True)
    ratio, target = np.exp(np.log(ratios).mean()), targets_of("punet")
    print(f"ratio {ratio:.3f}, target {target}")
    return int(not ratio <= target)


if __name__ == "__main__":
    sys.exit(main())

"""What the suites share: the built files, and meshes whose truth is known."""

import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
COMMAND = ROOT / "target/release/scanmend"
SAMPLE = ROOT / "docs/sample.ply"
MAJOR, MINOR = 2.0, 0.8


def built(pattern):
    """A file that tests/run has packaged."""
    (path,) = (ROOT / "target/dist").glob(pattern)
    return path


def run(*line, **options):
    return subprocess.run([str(word) for word in line], capture_output=True, text=True, timeout=900, **options)


def succeed(*line, **options):
    done = run(*line, **options)
    assert done.returncode == 0, done.stderr
    return done


def noisy_torus(rings=72, sigma=0.2):
    """Points that are exact in 32 bits, and quads. The noise is in edge lengths."""
    sides = rings * 2 // 5
    i, j = np.indices((rings, sides)).reshape(2, -1)
    u, v = 2 * np.pi * i / rings, 2 * np.pi * j / sides
    tube = MINOR + np.random.default_rng(0).normal(size=len(i)) * sigma * 2 * np.pi * MAJOR / rings
    points = np.column_stack(
        [(MAJOR + tube * np.cos(v)) * np.cos(u), (MAJOR + tube * np.cos(v)) * np.sin(u), tube * np.sin(v)]
    )
    quads = np.column_stack([(i + a) % rings * sides + (j + b) % sides for a, b in ((0, 0), (1, 0), (1, 1), (0, 1))])
    return points.astype(np.float32).astype(np.float64), quads


def torus_error(points):
    """The mean distance to the true torus."""
    return np.abs(np.hypot(np.hypot(points[:, 0], points[:, 1]) - MAJOR, points[:, 2]) - MINOR).mean()


def torus_normals(points):
    axis = points * [1, 1, 0]
    outward = points - MAJOR * axis / np.linalg.norm(axis, axis=1, keepdims=True)
    return outward / np.linalg.norm(outward, axis=1, keepdims=True)


def write_obj(path, points, faces):
    lines = ["v {!r} {!r} {!r}".format(*point) for point in points.tolist()]
    path.write_text("\n".join(lines + ["f " + " ".join(str(v + 1) for v in face) for face in faces]) + "\n")
    return path


def obj_points(path):
    return np.array([line.split()[1:4] for line in path.read_text().splitlines() if line.startswith("v ")], float)


def by_the_command(folder, points, faces, *flags):
    succeed(COMMAND, "denoise", write_obj(folder / "given.obj", points, faces), "-o", folder / "result.obj", *flags)
    return obj_points(folder / "result.obj")

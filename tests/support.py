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


def punched_torus(sigma=0.0):
    """With two holes in its outer side, of which one is at positive x and the other at negative."""
    points, quads = noisy_torus(sigma=sigma)
    centres = points[quads].mean(axis=1)
    quads = quads[np.linalg.norm(np.abs(centres) - [MAJOR + MINOR, 0, 0], axis=1) > 0.5]
    used, renumbered = np.unique(quads, return_inverse=True)
    return points[used], renumbered.reshape(-1, 4)


def faulty_torus():
    """With two holes, a fin, a spike through the tube and a loose quad. Also gives the fin's edge, and the spike."""
    points, quads = punched_torus(0.05)
    count, edge = len(points), quads[len(quads) // 4, :2]
    spike = int(np.linalg.norm(points - [0, -MAJOR, MINOR], axis=1).argmin())
    points[spike, 2] = -1.5 * MINOR
    fin = points[edge[::-1]] + 0.2 * torus_normals(points[edge[::-1]])
    loose = np.array([[0, 0, 3], [0.1, 0, 3], [0.1, 0.1, 3], [0, 0.1, 3]])
    added = [[*edge, count, count + 1], range(count + 2, count + 6)]
    return np.vstack([points, fin, loose]).astype(np.float32).astype(float), np.vstack([quads, added]), edge, spike


def torus_cloud(strays=0):
    """Noisy points that are exact in 32 bits. The strays come first, and lie far off."""
    rng = np.random.default_rng(3)
    points = noisy_torus(110, sigma=0.1)[0]
    points += rng.normal(size=points.shape) * 0.01
    return np.vstack([rng.uniform(-4, 4, (strays, 3)) + np.array([0, 0, 6]), points]).astype(np.float32).astype(float)


def depth_scene():
    """A true depth image in millimetres, and a noisy one with a hole."""
    y, x = np.indices((48, 64))
    truth = 1500 + 2.0 * x + y + 40 * np.sin(x / 12) * np.cos(y / 10)
    noisy = (truth + np.random.default_rng(4).normal(0, 3, truth.shape)).round().astype(np.uint16)
    noisy[20:25, 30:35] = 0
    return truth, noisy


def is_closed(faces):
    """Whether every edge is passed once in each direction."""
    edges = [(face[k - 1], face[k]) for face in faces for k in range(len(face))]
    return len(set(edges)) == len(edges) > 0 and set(edges) == {(b, a) for a, b in edges}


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


def obj_faces(path):
    lines = (line.split()[1:] for line in path.read_text().splitlines() if line.startswith("f "))
    return [[int(corner.split("/")[0]) - 1 for corner in line] for line in lines]


def by_the_command(folder, points, faces, *flags, operation="denoise"):
    succeed(COMMAND, operation, write_obj(folder / "given.obj", points, faces), "-o", folder / "result.obj", *flags)
    return obj_points(folder / "result.obj")


def damaged_torus():
    """Its first face and three vertices are debris, and ten of its quads are wound the wrong way."""
    points, quads = noisy_torus(sigma=0.1)
    speck = np.array([[0, 0, 2], [0.0625, 0, 2], [0, 0.0625, 2]])
    faces = [quad[::-1] if 500 <= number < 510 else quad for number, quad in enumerate((quads + 3).tolist())]
    return np.vstack([speck, points]), [[0, 1, 2], *faces]

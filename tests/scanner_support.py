"""Simulated range scanners whose kinds of noise the built-in dictionary has never seen, and things to scan."""

import numpy as np
from support import write_obj


def moire(x, y, rng):
    """Two gratings that cross, each bent a little by the lens."""
    first, second = rng.uniform(0, 2 * np.pi, 2)
    lattice = np.sin(0.95 * x + 0.3 * y + np.sin(y / 17) + first) * np.sin(1.0 * y - 0.3 * x + np.sin(x / 19) + second)
    return 0.45 * lattice + rng.normal(0, 0.05, x.shape)


def pits(x, y, rng):
    """Glints that pull the depth one way only, each with a raised rim."""
    noise = rng.normal(0, 0.05, x.shape)
    for centre_x, centre_y in rng.uniform(x.min() - 3, x.max() + 3, (x.size // 45, 2)):
        square = ((x - centre_x) ** 2 + (y - centre_y) ** 2) / 2.2**2
        noise -= rng.uniform(0.4, 0.9) * (1 - square) * np.exp(-square)
    return noise


def board(x, y):
    return 0.1 * x + 2e-4 * y * y


def ball(x, y):
    return np.sqrt(np.maximum(34**2 - x * x - y * y, 0).clip(18**2))


def pyramid(x, y):
    return 0.7 * (32 - np.maximum(abs(0.9 * x + 0.4 * y), abs(0.9 * y - 0.4 * x))).clip(0, 20)


def vault(x, y):
    return np.sqrt((26**2 - (0.8 * x + 0.6 * y) ** 2).clip(14**2)) + 0.3 * abs(0.8 * y - 0.6 * x)


def ring(x, y):
    return np.sqrt((12**2 - (np.hypot(x, y) - 27) ** 2).clip(7**2))


def hills(x, y):
    return 7 * np.sin(x / 11 + np.cos(y / 15)) * np.cos(y / 9) + 1.5 * np.sin((x + 2 * y) / 7)


def gear(x, y):
    return (0.9 * (30 + 4 * np.sin(7 * np.arctan2(y, x)) - np.hypot(x, y))).clip(0, 7) + 0.15 * x


SCANNERS, KNOWN, UNSEEN = (moire, pits), (ball, pyramid, vault), (ring, hills, gear)


def view(shape, scanner=None, seed=0, side=96, pixel=1.0):
    """Points and triangles of a square `side` wide. Without a scanner they are true."""
    count = round(side / pixel)
    x, y = (np.indices((count, count)).reshape(2, -1) - (count - 1) / 2) * pixel
    noise = scanner(x, y, np.random.default_rng(seed)) if scanner else 0
    corners = np.arange(count * count).reshape(count, count)[:-1, :-1].reshape(-1, 1)
    faces = (corners + np.array([0, count, 1, 1, count, count + 1])).reshape(-1, 3)
    return np.column_stack([x, y, shape(x, y) + noise]), faces


def teaching_flags(folder, scanner):
    """Writes what each way of teaching needs. The known objects' models have other triangles than their scans."""
    for name in ("scans", "models"):
        (folder / name).mkdir()
    for seed, shape in enumerate(KNOWN):
        write_obj(folder / f"scans/{shape.__name__}.obj", *view(shape, scanner, seed))
        write_obj(folder / f"models/{shape.__name__}.obj", *view(shape, side=100, pixel=0.7))
    flat = write_obj(folder / "board.obj", *view(board, scanner, seed=9, side=140))
    return {"pairs": ["--pairs", folder / "scans", folder / "models"], "board": ["--noise-sample", flat]}


def errors(shape, points, faces):
    """The mean angle to the true faces in degrees, and the mean gap in depth in percent of a pixel."""
    truth = np.column_stack([points[:, :2], shape(points[:, 0], points[:, 1])])
    ours, true = (np.cross(p[faces[:, 1]] - p[faces[:, 0]], p[faces[:, 2]] - p[faces[:, 0]]) for p in (points, truth))
    angles = np.arctan2(np.linalg.norm(np.cross(ours, true), axis=1), (ours * true).sum(axis=1))
    return np.array([np.degrees(angles).mean(), 100 * abs(points - truth)[:, 2].mean()])

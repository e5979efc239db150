"""A torus with holes, and an atlas of two charts. What the holes cut out of it is magenta."""

import numpy as np
from support import MAJOR, MINOR, punched_torus

SIDE = 256


def true_colour(points):
    return 130 + 50 * np.sin(0.5 * points @ np.array([[1.0, 0, 1], [0, 1, 1], [1, 1, -1]]))


def textured_torus(grain=0):
    """Points, quads, each corner's UVs, and the image. The charts meet within the holes."""
    points, quads = punched_torus()
    x, y, z = points[quads].transpose(2, 0, 1)
    is_back = y.mean(axis=1, keepdims=True) < 0
    around = np.arctan2(np.abs(y), x) / np.pi
    across = np.arctan2(z, np.hypot(x, y) - MAJOR) / (2 * np.pi) + 0.5
    across = np.where(np.abs(z) < 1e-6, np.where(np.abs(across - 0.5) < 0.1, 0.5, z.mean(1, keepdims=True) > 0), across)
    uvs = np.stack([0.05 + 0.9 * around, 0.05 + 0.4 * across + 0.5 * is_back], axis=2)

    v, u = (np.indices((SIDE, SIDE)) + 0.5) / SIDE
    turn, tube = np.pi * (u - 0.05) / 0.9 * np.where(v > 0.5, -1, 1), 2 * np.pi * ((v % 0.5 - 0.05) / 0.4 - 0.5)
    radius = MAJOR + MINOR * np.cos(tube)
    places = np.stack([radius * np.cos(turn), radius * np.sin(turn), MINOR * np.sin(tube)], axis=2)
    image = true_colour(places) + grain * np.random.default_rng(0).normal(size=(SIDE, SIDE, 1))
    image[np.linalg.norm(np.abs(places) - [MAJOR + MINOR, 0, 0], axis=2) < 0.25] = 255, 0, 255
    return points, quads, uvs.reshape(-1, 2), image[::-1].clip(0, 255).astype(np.uint8)


def colour_errors(triangles, uvs, image):
    """At random places on each triangle, the texture less the true colour."""
    weights, pixels = np.random.default_rng(0).dirichlet(np.ones(3), 20), np.asarray(image)[::-1, :, :3]
    u, v = np.einsum("sk,nkd->dns", weights, uvs)
    shown = pixels[(v * len(pixels)).astype(int), (u * pixels.shape[1]).astype(int)]
    return (shown - true_colour(np.einsum("sk,nkd->nsd", weights, triangles))).reshape(-1, 3)

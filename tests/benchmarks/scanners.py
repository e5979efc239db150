"""Scans a clean mesh as scanner software does: by fusing depth views, by meshing a cloud, or from a segmentation.

Lengths are in voxels, and the mesh lies round the origin. It shares no code with the simulators that training uses.
"""

from __future__ import annotations

import igl
import numba
import numpy as np
import pymeshlab
from scipy import ndimage
from scipy.spatial.transform import Rotation
from skimage.measure import marching_cubes

from .formats import Floats, Ints, Mesh
from .measures import face_normals, sample

Random = np.random.Generator


def log_uniform(rng: Random, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


@numba.njit
def depth_image(points: Floats, faces: Ints, size: int) -> Floats:
    """The largest z over each pixel, or minus infinity."""
    image = np.full((size, size), -np.inf)
    for face in faces:
        a, b, c = points[face[0]], points[face[1]], points[face[2]]
        area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
        if area == 0:
            continue
        for x in range(max(0, int(min(a[0], b[0], c[0]))), min(size, int(max(a[0], b[0], c[0])) + 1)):
            for y in range(max(0, int(min(a[1], b[1], c[1]))), min(size, int(max(a[1], b[1], c[1])) + 1)):
                u = ((x - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (y - a[1])) / area
                v = ((b[0] - a[0]) * (y - a[1]) - (x - a[0]) * (b[1] - a[1])) / area
                if u >= 0 and v >= 0 and u + v <= 1:
                    image[x, y] = max(image[x, y], a[2] + u * (b[2] - a[2]) + v * (c[2] - a[2]))
    return image


def lumps(rng: Random, shape: tuple[int, ...], width: float, slope: float) -> Floats:
    """A field of unit size with lumps from `width` to eight times that, which grow with the power `slope`."""
    field = np.zeros(shape)
    for octave in range(4):
        layer = ndimage.gaussian_filter(
            rng.normal(size=shape), width * 2**octave * rng.uniform(0.7, 1.4, len(shape)), mode="wrap"
        )
        field += layer / layer.std() * 2 ** (slope * octave)
    return field / field.std()


def fused(truth: Mesh, rng: Random) -> Mesh:
    """A truncated distance volume of noisy views, each weighted by how squarely it sees the surface."""
    low = np.floor(truth.points.min(axis=0)) - 6
    shape = tuple((np.ceil(truth.points.max(axis=0)) + 7 - low).astype(int))
    near = np.zeros(shape, bool)
    near[tuple(np.rint(igl.random_points_on_mesh(400_000, *truth, seed=0)[2] - low).astype(int).T)] = True
    near = ndimage.binary_dilation(near, np.ones((3, 3, 3)), 3)
    cells, radius = np.argwhere(near) + low, np.linalg.norm(truth.points, axis=1).max() + 12
    pixel, blur, views = rng.uniform(0.6, 1.5), rng.uniform(0, 1.3), int(rng.integers(10, 28))
    noise, width, slope = log_uniform(rng, 0.2, 1.1), log_uniform(rng, 0.5, 1.5), rng.uniform(-0.7, 0.5)
    size, reach, drift = int(2 * radius / pixel), 3.0, noise * rng.uniform(0, 0.5)
    sums, weights = np.zeros(len(cells)), np.zeros(len(cells))
    for turn in Rotation.random(views, rng=rng):
        depth = depth_image(
            (turn.apply(truth.points) + np.array([radius, radius, 0])) / [pixel, pixel, 1], truth.faces, size
        )
        depth[np.isinf(depth)] = -2 * radius
        square = 1 / np.sqrt(1 + sum(g**2 for g in np.gradient(depth, pixel)))
        seen = ndimage.binary_erosion((square > 0.25) & (depth > -2 * radius)).astype(float)
        depth = ndimage.gaussian_filter(depth * seen, blur) / np.maximum(ndimage.gaussian_filter(seen, blur), 1e-9)
        depth += noise * lumps(rng, depth.shape, width / pixel, slope)
        x, y, z = (turn.apply(cells) + drift * rng.normal(size=3)).T
        at, cosine, known = (
            ndimage.map_coordinates(i, [(x + radius) / pixel, (y + radius) / pixel], order=1)
            for i in (depth, square, seen)
        )
        gap = (z - at) * cosine
        weight = (known > 0.999) * (np.abs(z - at) < reach / np.maximum(cosine, 0.5)) * cosine**2
        sums, weights = sums + weight * gap, weights + weight
    volume, known = np.ones(shape), np.zeros(shape, bool)
    volume[near], known[near] = sums / np.maximum(weights, 1e-9), weights > 0
    # What a material or a lens does to every view alike, fusion cannot average away.
    volume += rng.uniform(0, 0.35) * noise * lumps(rng, shape, width, slope)
    points, faces, *_ = marching_cubes(volume, 0, mask=ndimage.binary_erosion(known, np.ones((3, 3, 3))))
    return Mesh(points + low, faces.astype(np.int64))


def exported(scan: Mesh, rng: Random) -> Mesh:
    """Scanner software smooths a little, and decimates after the noise, which so shapes the triangles."""
    work = pymeshlab.MeshSet()
    work.add_mesh(pymeshlab.Mesh(scan.points, scan.faces.astype(np.int32)))
    work.meshing_remove_duplicate_vertices()
    work.meshing_remove_null_faces()
    work.meshing_remove_connected_component_by_face_number(mincomponentsize=500)
    if rng.random() < 0.3:
        work.apply_coord_taubin_smoothing(stepsmoothnum=2)
    if rng.random() < 0.6:
        share, quality = log_uniform(rng, 0.08, 0.6), log_uniform(rng, 0.02, 0.5)
        work.meshing_decimation_quadric_edge_collapse(
            targetperc=share, qualitythr=quality, preservenormal=True, preserveboundary=True
        )
    result = work.current_mesh()
    result.compact()
    return Mesh(result.vertex_matrix(), result.face_matrix().astype(np.int64))


def photogrammetry(truth: Mesh, rng: Random, lump: float = 0.25, width: float = 1.2, faces: int = 30_000) -> Mesh:
    """A dense cloud with lumps and grain, meshed and decimated by MeshLab."""
    points = sample(truth, 120_000, 3)
    normals = face_normals(truth)[0][igl.point_mesh_squared_distance(points, *truth)[1]]
    low = points.min(axis=0)
    field = lumps(rng, tuple((np.ptp(points, axis=0) + 2).astype(int)), width, -0.3)
    heights = lump * ndimage.map_coordinates(field, (points - low).T, order=1) + 0.15 * rng.normal(size=len(points))
    work = pymeshlab.MeshSet()
    work.add_mesh(pymeshlab.Mesh(points + normals * heights[:, None], v_normals_matrix=normals))
    work.generate_surface_reconstruction_screened_poisson(depth=7, threads=1)
    work.add_mesh(pymeshlab.Mesh(work.current_mesh().vertex_matrix(), work.current_mesh().face_matrix()))
    work.meshing_decimation_quadric_edge_collapse(targetfacenum=faces, preservenormal=True, preservetopology=True)
    result = work.current_mesh()
    result.compact()
    return Mesh(result.vertex_matrix(), result.face_matrix().astype(np.int64))


def mask_surface(truth: Mesh, slices: float) -> Mesh:
    """Marching cubes of a segmentation, whose slices are `slices` pixels apart."""
    low, step = truth.points.min(axis=0) - 2.3 * slices, np.array([1, 1, slices])
    shape = ((np.ptp(truth.points, axis=0) + 5 * slices) / step).astype(int)
    inside = np.abs(igl.fast_winding_number(*truth, np.argwhere(np.ones(shape)) * step + low)) > 0.5
    points, faces, *_ = marching_cubes(inside.reshape(shape).astype(float), 0.5, spacing=tuple(step), method="lorensen")
    return Mesh(points + low, faces.astype(np.int64))

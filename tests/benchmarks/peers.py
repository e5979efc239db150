"""Runs the peers over a corpus and records each one's figures in peers.json.

Every peer runs at several settings. The first is its usual one; `tuned` is the best figure
of any setting on that case, which no user could pick without knowing the truth.

With no suite named, it runs the cases that have no figures yet.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import igl
import meshlib.mrmeshnumpy as mrnumpy
import meshlib.mrmeshpy as mr
import numpy as np
import pymeshlab
from PIL import Image
from scipy.spatial import cKDTree

from .arguments import parser_for
from .formats import Floats, Mesh, read
from .measures import MEASURES, Invalid, mean_edge
from .normal_filters import filtered

Runs = Iterator[tuple[str, Any]]


def meshlab(mesh: Mesh, *steps: tuple[str, dict[str, Any]]) -> Mesh:
    session = pymeshlab.MeshSet()
    faces = [mesh.faces.astype(np.int32)] if len(mesh.faces) else []
    session.add_mesh(pymeshlab.Mesh(mesh.points, *faces))
    for name, options in steps:
        getattr(session, name)(**options)
    result = session.current_mesh()
    result.compact()
    return Mesh(result.vertex_matrix(), result.face_matrix().astype(np.int64))


def to_meshlib(mesh: Mesh, unit: float) -> Any:
    return mrnumpy.meshFromFacesVerts(mesh.faces.astype(np.int32), (mesh.points / unit).astype(np.float32))


def from_meshlib(mesh: Any, unit: float) -> Mesh:
    points, faces = mrnumpy.getNumpyVerts(mesh), mrnumpy.getNumpyFaces(mesh.topology)
    return Mesh(points.astype(np.float64) * unit, faces.astype(np.int64))


def meshlib_denoise(mesh: Mesh, gamma: float = 5) -> Mesh:
    unit, settings = mean_edge(mesh), mr.DenoiseViaNormalsSettings()
    settings.gamma, work = gamma, to_meshlib(mesh, unit)
    mr.meshDenoiseViaNormals(work, settings)
    return Mesh(from_meshlib(work, unit).points[: len(mesh.points)], mesh.faces)


def cgal_smooth(points: Floats, neighbours: int) -> Floats:
    from CGAL.CGAL_Kernel import Point_3
    from CGAL.CGAL_Point_set_3 import Point_set_3
    from CGAL.CGAL_Point_set_processing_3 import jet_smooth_point_set

    cloud = Point_set_3()
    for point in points.tolist():
        cloud.insert(Point_3(*point))
    jet_smooth_point_set(cloud, neighbours)
    return np.array([(p.x(), p.y(), p.z()) for p in cloud.points()])


def poisson(points: Floats, depth: int) -> Mesh:
    return meshlab(
        Mesh(points),
        ("compute_normal_for_point_clouds", {"k": 30}),
        ("generate_surface_reconstruction_screened_poisson", {"depth": depth, "threads": 1}),
        ("meshing_repair_non_manifold_edges", {}),
    )


def denoise_mesh(mesh: Mesh, _: list[str]) -> Runs:
    for steps in (10, 3, 30):
        yield "MeshLab Taubin", meshlab(mesh, ("apply_coord_taubin_smoothing", {"stepsmoothnum": steps}))
    for options in ({}, {"stepsmoothnum": 2, "stepnormalnum": 4, "normalthr": 45}):
        yield "MeshLab two-step", meshlab(mesh, ("apply_coord_two_steps_smoothing", options))
    for gamma in (5, 15, 50):
        yield "MeshLib", meshlib_denoise(mesh, gamma)
    for angular in (0.35, 0.25, 0.5):
        runs = dict(filtered(mesh, angular, (2, 4, 8, 20), guided=False))
        yield from (("bilateral normal", runs[n]) for n in (20, 8, 4, 2))
    for angular in (0.35, 0.25):
        runs = dict(filtered(mesh, angular, (2, 4, 8, 20), guided=True))
        yield from (("guided normal", runs[n]) for n in (20, 8, 4, 2))


def denoise_scan(mesh: Mesh, args: list[str]) -> Runs:
    """Wide lumps and steps call for more smoothing than white noise does."""
    yield from denoise_mesh(mesh, args)
    yield "MeshLab Taubin", meshlab(mesh, ("apply_coord_taubin_smoothing", {"stepsmoothnum": 100}))
    for steps in (3, 10):
        options = {"stepsmoothnum": steps, "cotangentweight": False}
        yield "MeshLab Laplacian", meshlab(mesh, ("apply_coord_laplacian_smoothing", options))


def denoise_points(cloud: Mesh, _: list[str]) -> Runs:
    yield "doing nothing", cloud  # on thin walls every peer can break the contract
    for neighbours in (24, 60, 150):
        yield "CGAL jet", Mesh(cgal_smooth(cloud.points, neighbours))
    yield "CGAL jet", Mesh(cgal_smooth(cgal_smooth(cloud.points, 60), 60))
    for depth in (7, 6):
        yield (
            "snap to screened Poisson",
            Mesh(igl.point_mesh_squared_distance(cloud.points, *poisson(cloud.points, depth))[2]),
        )


def fill(mesh: Mesh, _: list[str]) -> Runs:
    import pymeshfix

    yield (
        "MeshLab close holes",
        meshlab(mesh, ("meshing_close_holes", {"maxholesize": 1000, "selfintersection": False})),
    )
    unit = mean_edge(mesh)
    work, settings = to_meshlib(mesh, unit), mr.FillHoleNicelySettings()
    settings.triangulateParams.metric = mr.getUniversalMetric(work)
    settings.subdivideSettings.maxEdgeLen, settings.subdivideSettings.maxEdgeSplits = 1.3, 10_000
    for hole in work.topology.findHoleRepresentiveEdges():
        mr.fillHoleNicely(work, hole, settings)
    yield "MeshLib", from_meshlib(work, unit)
    tin = pymeshfix.PyTMesh()
    tin.set_quiet(True)
    tin.load_array(mesh.points, mesh.faces.astype(np.int32))
    tin.fill_small_boundaries(0, True)
    points, faces = tin.return_arrays()
    yield "MeshFix", Mesh(points, faces.astype(np.int64))


def upsample(mesh: Mesh, _: list[str]) -> Runs:
    options = {"iterations": 2, "threshold": pymeshlab.PercentageValue(0)}
    for scheme in ("midpoint", "loop", "butterfly", "ls3_loop"):
        yield f"MeshLab {scheme}", meshlab(mesh, (f"meshing_surface_subdivision_{scheme}", options))


def reconstruct(cloud: Mesh, _: list[str]) -> Runs:
    reach = cKDTree(cloud.points).query(cloud.points, 17)[0][:, 1:].mean(axis=1)
    kept = cloud.points[reach < 1.6 * np.median(reach)]  # every peer gets the outliers removed
    for depth in (8, 7, 6):
        yield "screened Poisson", poisson(kept, depth)
    smooth = cgal_smooth(kept, 60)
    for depth in (8, 7):
        yield "CGAL jet, then screened Poisson", poisson(smooth, depth)


def reconstruct_scene(cloud: Mesh, _: list[str]) -> Runs:
    """The peer is told where the scanner stood, and its surface is trimmed to the points."""
    tree = cKDTree(cloud.points)
    spacing = tree.query(cloud.points, 17)[0][:, -1]
    for depth in (9, 8):
        whole = meshlab(
            cloud,
            ("compute_normal_for_point_clouds", {"k": 30, "flipflag": True, "viewpos": np.zeros(3)}),
            ("generate_surface_reconstruction_screened_poisson", {"depth": depth, "threads": 1}),
        )
        gap, nearest = tree.query(whole.points[whole.faces].mean(axis=1))
        for reach in (0.5, 1.0):
            yield "trimmed screened Poisson", Mesh(whole.points, whole.faces[gap < reach * spacing[nearest]])


def simplify(mesh: Mesh, args: list[str]) -> Runs:
    faces, unit = int(args[-1]), mean_edge(mesh)
    for planar in (False, True):
        options = {"targetfacenum": faces, "preservetopology": True, "preservenormal": True, "planarquadric": planar}
        yield "MeshLab quadrics", meshlab(mesh, ("meshing_decimation_quadric_edge_collapse", options))
    work, settings = to_meshlib(mesh, unit), mr.DecimateSettings()
    settings.maxError, settings.maxDeletedFaces, settings.packMesh = 1e9, len(mesh.faces) - faces, True
    mr.decimateMesh(work, settings)
    yield "MeshLib", from_meshlib(work, unit)


def restore_depth(image: Floats, args: list[str]) -> Runs:
    import bm3d
    from skimage.restoration import denoise_tv_chambolle, inpaint_biharmonic

    factor = int(args[-1]) if "--factor" in args else 1
    image = inpaint_biharmonic(image, image == 0) if (image == 0).any() else image
    sigma = 1.4826 * np.median(np.abs(np.diff(image, axis=0))) / np.sqrt(2)

    def enlarged(small: Floats) -> Floats:
        size = (small.shape[1] * factor, small.shape[0] * factor)
        return np.asarray(Image.fromarray(small.astype(np.float32)).resize(size, Image.Resampling.BICUBIC))

    for gain in (1.0, 1.6, 2.5):
        yield "BM3D", enlarged(bm3d.bm3d(image, gain * sigma))
        yield "total variation", enlarged(denoise_tv_chambolle(image, weight=1.5 * gain * sigma))


PEERS: dict[str, Callable[[Any, list[str]], Runs]] = {
    **dict.fromkeys(("mesh", "rough", "scanner", "clean"), denoise_mesh),
    **dict.fromkeys(("depth", "depth-upsample"), restore_depth),
    **dict.fromkeys(("real", "fused", "voxels"), denoise_scan),
    "scenes": reconstruct_scene,
    "simplify": simplify,
    "points": denoise_points,
    "holes": fill,
    "upsample": upsample,
    "reconstruct": reconstruct,
}


def main(corpus: Path, suites: list[str]) -> None:
    record = corpus / "peers.json"
    for case in json.loads((corpus / "cases.json").read_text()):
        key, known = f"{case['suite']}/{case['name']}", json.loads(record.read_text()) if record.exists() else {}
        if case["suite"] not in suites if suites else key in known:
            continue
        given, truth = read(corpus / case["input"]), read(corpus / case["truth"])
        peers: dict[str, Any] = {}
        for peer, result in PEERS[case["suite"]](given, case["args"]):
            try:
                figures = {k: round(v, 3) for k, v in MEASURES[case["suite"]](result, given, truth).items()}
            except Invalid as fault:
                print(f"  {peer}: {fault}")
                continue
            entry = peers.setdefault(peer, {"usual": figures, "tuned": figures})
            entry["tuned"] = {k: min(v, figures[k]) for k, v in entry["tuned"].items()}
        print(key, {peer: entry["tuned"] for peer, entry in peers.items()}, flush=True)
        rows = (f"{json.dumps(k)}: {json.dumps(v)}" for k, v in sorted((known | {key: peers}).items()))
        record.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(PEERS)}")
    options = parser.parse_args()
    main(options.data / "corpus", options.suites)

"""Operations that add or drop geometry, cooked against the double."""

import hou
import numpy as np
import pytest
from scans import scan, values
from support import (
    by_the_command,
    damaged_torus,
    is_closed,
    noisy_torus,
    punched_torus,
    torus_cloud,
    torus_error,
    torus_normals,
)


def polygons(node):
    return [points for kind, closed, points in node.geometry()._prims if (kind, closed) == ("Poly", True)]


def dressed(points, quads):
    """Its UVs are x and z, and jump by 100 at a seam between its halves."""
    quads = quads[:, [0, 3, 2, 1]]
    geometry = scan(points, quads, Cd=points / 4, N=torus_normals(points), id=np.arange(len(points)))
    geometry._attribs["point"]["boneCapture"] = hou.Attrib(np.arange(len(points)) * 1.0)
    side = points[quads].mean(axis=1)[:, 0] > 0
    uv = points[quads.ravel()][:, [0, 2]] + 100 * side.repeat(4)[:, None]
    geometry._attribs["vertex"]["uv"] = hou.Attrib(uv)
    geometry._attribs["prim"]["material"] = hou.Attrib(np.where(side, "/mat/moss", "/mat/stone"))
    geometry._attribs["prim"]["notes"] = hou.Attrib([{"side": bool(each)} for each in side])
    geometry._groups["point"]["right"] = np.flatnonzero(points[:, 0] > 1).tolist()
    geometry._groups["prim"]["right"] = np.flatnonzero(side).tolist()
    geometry._groups["vertex"]["right"] = np.flatnonzero(side.repeat(4)).tolist()
    return geometry


def check_dressing(node, tolerance):
    points, faces, groups = values(node), polygons(node), node.geometry()._groups
    side = np.array([points[face, 0].mean() > 0 for face in faces])
    corners, corner_side = np.concatenate(faces), side.repeat(list(map(len, faces)))
    assert (
        np.abs(values(node, "uv", "vertex") - points[corners][:, [0, 2]] - 100 * corner_side[:, None]).max() < tolerance
    )
    assert np.abs(4 * values(node, "Cd") - points).max() < tolerance
    assert (values(node, "N") * torus_normals(points)).sum(axis=1).min() > 0.97
    assert (values(node, "boneCapture") == values(node, "id")).all()
    assert (values(node, "material", "prim")[:, 0] == np.where(side, "/mat/moss", "/mat/stone")).all()
    assert [each["side"] for each in values(node, "notes", "prim")[:, 0]] == side.tolist()
    assert sorted(groups["prim"]["right"]) == np.flatnonzero(side).tolist()
    assert sorted(groups["vertex"]["right"]) == np.flatnonzero(corner_side).tolist()
    assert set(np.flatnonzero(points[:, 0] > 1.5)) <= set(groups["point"]["right"])


def test_fill_keeps_the_quads_and_dresses_the_patches(cook, tmp_path):
    points, quads = punched_torus()
    geometry = dressed(points, quads)
    node = cook(geometry, operation="fill", fill_group="patches")
    faces = polygons(node)
    assert is_closed(faces) and faces[: len(quads)] == [points for *_, points in geometry._prims]
    assert np.allclose(values(node), by_the_command(tmp_path, points, quads, operation="fill"), rtol=0, atol=1e-9)
    assert node.geometry()._groups["prim"]["patches"] == list(range(len(quads), len(faces)))
    check_dressing(node, 0.6)


def test_a_group_picks_holes_and_other_primitives_stay(cook):
    points, quads = punched_torus(0.05)
    geometry = scan(points, quads[:, ::-1])
    geometry._prims.insert(0, ("NURBCurve", False, [400, 401]))
    geometry._groups["point"]["right"] = np.flatnonzero(points[:, 0] > 0).tolist()
    node = cook(geometry, operation="restore", group="right")
    added = values(node)[len(points) :]
    assert len(added) and (added[:, 0] > 0).all() and node.geometry()._prims[: len(quads) + 1] == geometry._prims


def test_upsample_splits_creases_and_edge_groups_with_their_edges(cook):
    points, quads = noisy_torus(40, sigma=0)
    geometry = dressed(points, quads)
    a, b = geometry._prims[5][2][:2]
    geometry._groups["edge"]["seam"] = [frozenset((a, b))]
    geometry._attribs["vertex"]["creaseweight"] = hou.Attrib(3.0 * (np.arange(quads.size) == 20))
    node = cook(geometry, operation="upsample")
    faces = polygons(node)
    assert is_closed(faces) and len(faces) == 4 * len(quads) and (values(node)[: len(points)] == points).all()
    check_dressing(node, 0.1)
    first, second = node.geometry()._groups["edge"]["seam"]
    (middle,) = first & second
    leaving = [(face[k], face[(k + 1) % 4]) for face in faces for k in range(4)]
    creased = {leaving[row] for row in np.flatnonzero(values(node, "creaseweight", "vertex"))}
    assert first ^ second == {a, b} and creased == {(a, middle), (middle, b)}


def test_repair_drops_debris_and_turns_quads_with_their_uvs_and_normals(cook):
    points, faces = damaged_torus()
    faces = [face[::-1] for face in faces]
    geometry = scan(points, faces, id=np.arange(len(points)))
    corners = points[np.concatenate(faces)]
    geometry._attribs["vertex"]["uv"] = hou.Attrib(corners[:, :2])
    geometry._attribs["prim"]["N"] = hou.Attrib([np.cross(*(points[it[2:0:-1]] - points[it[0]])) for it in faces])
    node = cook(geometry, operation="repair")
    after, quads = values(node), np.array(polygons(node))
    assert (after == points[3:]).all() and (values(node, "id")[:, 0] == np.arange(3, len(points))).all()
    assert quads.shape == (len(faces) - 1, 4) and (values(node, "uv", "vertex") == after[quads.ravel(), :2]).all()
    outward = torus_normals(after[quads].mean(axis=1))
    clockwise = np.cross(after[quads[:, 2]] - after[quads[:, 0]], after[quads[:, 1]] - after[quads[:, 0]])
    assert ((clockwise * outward).sum(axis=1) > 0).all() and ((values(node, "N", "prim") * outward).sum(1) > 0).all()


def test_simplify_keeps_the_seam_and_dresses_what_is_left(cook):
    node = cook(dressed(*noisy_torus(40, sigma=0)), operation="simplify", simplify_faces=600)
    assert is_closed(polygons(node)) and len(polygons(node)) <= 600
    assert len(values(node)) == len(np.unique(np.concatenate(polygons(node))))
    check_dressing(node, 0.15)


def test_a_cloud_loses_its_strays_and_gains_normals(cook):
    points = torus_cloud(strays=12)
    geometry = scan(points, [], id=np.arange(len(points)))
    geometry._prims = [("PackedGeometry", False, [0])]
    node = cook(geometry, denoise_remove_outliers=1, denoise_normals=1)
    kept, after = values(node, "id")[:, 0], values(node)
    assert kept[0] == 0 and kept[1] >= 12 and len(kept) > 0.98 * len(points) and (after[0] == points[0]).all()
    assert torus_error(after[1:]) < 0.6 * torus_error(points[12:])
    assert np.median((values(node, "N")[1:] * torus_normals(after[1:])).sum(axis=1)) > 0.99

    inward = cook(scan(points[12:], [], N=-2 * torus_normals(points[12:])))
    assert np.median((values(inward, "N") * torus_normals(points[12:])).sum(axis=1)) < -1.98


@pytest.mark.parametrize("side", [1, -1])
def test_reconstruct_replaces_the_points_with_a_coloured_mesh_that_faces_as_their_normals_do(cook, side):
    points = torus_cloud()
    node = cook(scan(points, [], Cd=points / 4, N=side * torus_normals(points)), operation="reconstruct")
    after, faces = values(node), np.array(polygons(node))
    assert is_closed(faces.tolist()) and len(after) == faces.max() + 1 < len(points)
    assert side * np.linalg.det(after[faces]).sum() < 0, "Houdini winds clockwise"
    assert np.abs(4 * values(node, "Cd") - after).max() < 0.3
    assert side * np.median((values(node, "N") * torus_normals(after)).sum(axis=1)) > 0.98


def test_simplify_keeps_the_uv_seam_the_materials_and_the_groups(cook):
    node = cook(dressed(*noisy_torus(sigma=0)), operation="simplify", simplify_faces=400)
    assert len(polygons(node)) <= 400 and is_closed(polygons(node))
    check_dressing(node, 0.1)

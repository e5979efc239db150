"""Denoising, upsampling and meshing point clouds, against analytic surfaces."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from plyfile import PlyData, PlyElement
from support import COMMAND, run, succeed

AXES, COLOURS = ["x", "y", "z"], ["red", "green", "blue"]


def ball(count, seed=0):
    directions = np.random.default_rng(seed).normal(size=(count, 3))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


def box(count, half):
    """Points spread evenly over a box round the origin, and their normals."""
    rng, half = np.random.default_rng(0), np.array(half, float)
    normals = np.eye(3)[rng.choice(3, count, p=1 / half / (1 / half).sum())] * rng.choice([-1, 1], (count, 1))
    return np.where(normals, normals, rng.uniform(-1, 1, (count, 3))) * half, normals


def sheet(side):
    return np.column_stack([*np.indices((side, side)).reshape(2, -1), np.zeros(side * side)])


def noisy(points, sigma):
    return points + np.random.default_rng(1).normal(size=points.shape) * sigma


def off_ball(points):
    return np.abs(np.linalg.norm(points, axis=1) - 1)


def write_cloud(path, points):
    """Red where x is above 0."""
    rows = np.zeros(len(points), [(axis, "f8") for axis in AXES] + [(colour, "u1") for colour in COLOURS])
    rows["x"], rows["y"], rows["z"], rows["red"] = *points.T, 255 * (points[:, 0] > 0)
    PlyData([PlyElement.describe(rows, "vertex")]).write(path)
    return path


@pytest.fixture
def apply(tmp_path):
    def apply(operation, points, *flags):
        given, output = write_cloud(tmp_path / "given.ply", points), tmp_path / "result.ply"
        said = succeed(COMMAND, operation, given, "-o", output, *flags).stderr
        ply = PlyData.read(output, mmap=False)
        rows, faces = ply["vertex"].data, ply["face"]["vertex_indices"] if "face" in ply else []
        normals = np.column_stack([rows["n" + axis] for axis in AXES]) if "nx" in rows.dtype.names else None
        points, faces = np.column_stack([rows[axis] for axis in AXES]), np.array(list(faces), int)
        return SimpleNamespace(points=points, faces=faces, normals=normals, red=rows["red"], said=said)

    return apply


def shape(mesh):
    """Border edges, Euler's number, volume and area. It must be an oriented manifold."""
    edges = [edge for a, b, c in mesh.faces.tolist() for edge in ((a, b), (b, c), (c, a))]
    distinct = set(edges)
    assert len(distinct) == len(edges)
    border = sum((b, a) not in distinct for a, b in edges)
    a, b, c = mesh.points[mesh.faces.T]
    doubled = np.cross(b - a, c - a)
    euler = len(mesh.points) - (len(edges) + border) // 2 + len(mesh.faces)
    volume, area = (doubled * a).sum() / 6, np.linalg.norm(doubled, axis=1).sum() / 2
    return SimpleNamespace(border=border, euler=euler, volume=volume, area=area)


def with_strays(points):
    strays = ball(60, seed=2) * np.linspace(1.3, 3, 60)[:, None]
    return np.vstack([points, strays])


def test_noise_goes_while_strays_twins_and_colours_stay(apply):
    given = with_strays(noisy(ball(3000), 0.02))
    given[1] = given[0]
    result = apply("denoise", given)
    assert off_ball(result.points[:3000]).mean() < 0.35 * off_ball(given[:3000]).mean()
    assert np.array_equal(result.points[3000:], given[3000:])
    assert np.array_equal(result.points[0], result.points[1])
    assert np.array_equal(result.red > 0, given[:, 0] > 0)
    halved = apply("denoise", given, "--strength", 0.5)
    assert np.allclose(halved.points, (given + result.points) / 2)


def test_outliers_are_dropped_but_a_hundredfold_sparser_surface_is_not(apply):
    points = ball(20_000)
    surface = noisy(points[(points[:, 0] > 0) | (np.arange(len(points)) % 100 == 0)], 0.003)
    strays = np.abs(ball(30, seed=2)) * np.linspace(1.3, 2, 30)[:, None]
    result = apply("denoise", np.vstack([strays, surface]), "--remove-outliers", "--strength", 0)
    assert np.array_equal(result.points, surface)
    assert "removed 30 outliers" in result.said


def test_more_strength_smooths_clean_bumps_and_keeps_a_ball_s_size(apply):
    points = ball(3000)
    given = points * (1 + 0.01 * np.sin(25 * points[:, :1]))
    radii = np.linalg.norm(apply("denoise", given, "--strength", 6).points, axis=1)
    # The bumps are four spacings wide and clean, so they are shape, which strength lowers to 0.64 and must not erase.
    assert radii.std() < 0.67 * np.linalg.norm(given, axis=1).std()
    assert radii.mean() == pytest.approx(1, abs=0.004)


def test_normals_face_out_of_a_thin_plate_and_into_a_cavity(apply):
    points, normals = box(4000, [20, 20, 1.5])
    assert ((apply("denoise", noisy(points, 0.1), "--normals").normals * normals).sum(axis=1) > 0).mean() > 0.99
    outer, inner = ball(1500), ball(800, seed=1)
    found = apply("denoise", np.vstack([outer, 0.6 * inner]), "--normals").normals
    assert (found * np.vstack([outer, -inner])).sum(axis=1).min() > 0.9


def test_upsampling_evens_the_density_on_the_surface(apply):
    points = ball(3000)
    given = points[(points[:, 0] > 0) | (np.arange(3000) % 5 == 0)]
    result = apply("upsample", given, "--factor", 2)
    assert np.array_equal(result.points[: len(given)], given)
    assert len(result.points) == pytest.approx(4 * len(given), rel=0.02)
    assert (result.points[:, 0] > 0).mean() == pytest.approx(0.5, abs=0.03)
    assert off_ball(result.points).max() < 0.02


def test_a_noisy_ball_among_strays_gives_a_closed_outward_coloured_mesh(apply):
    mesh = apply("reconstruct", with_strays(noisy(ball(3000), 0.02)))
    found = shape(mesh)
    assert (found.border, found.euler) == (0, 2)
    assert found.volume == pytest.approx(4 * np.pi / 3, rel=0.01)
    assert 900 < len(mesh.points) <= 1000
    assert off_ball(mesh.points).mean() < 0.006
    clear = np.abs(mesh.points[:, 0]) > 0.15
    assert np.array_equal(mesh.red[clear], 255 * (mesh.points[clear, 0] > 0))


def test_thin_walls_and_close_objects_stay_apart(apply):
    plate = shape(apply("reconstruct", noisy(box(4000, [20, 20, 1.5])[0], 0.1)))
    assert (plate.border, plate.euler) == (0, 2)
    assert plate.volume == pytest.approx(4800, rel=0.1)
    pair = shape(apply("reconstruct", np.vstack([ball(1500), ball(1500, seed=1) + np.array([2.2, 0, 0])])))
    assert (pair.border, pair.euler) == (0, 4)


def test_a_small_fin_does_not_open_a_closed_object(apply):
    fin = sheet(12) * 0.05 + [1.02, -0.3, 0]
    assert shape(apply("reconstruct", noisy(np.vstack([ball(5000), fin]), 0.003))).border == 0


def test_an_open_scan_stays_open_unless_it_is_to_be_closed(apply):
    points = ball(3000)
    given = noisy(points[points[:, 2] < 0.7], 0.01)
    bowl = shape(apply("reconstruct", given))
    assert bowl.euler == 1
    assert bowl.area == pytest.approx(3.4 * np.pi, rel=0.03)
    closed = shape(apply("reconstruct", given, "--close"))
    assert (closed.border, closed.euler) == (0, 2)


def test_sheets_that_hide_each_other_come_back_whole(apply):
    found = shape(apply("reconstruct", np.vstack([sheet(30) + np.array([0, 0, 12 * k]) for k in range(3)])))
    assert found.euler == 3
    assert found.area == pytest.approx(3 * 29**2, rel=0.05)


def test_widely_spaced_scan_lines_make_one_sheet(apply):
    along, across = np.indices((400, 20)).reshape(2, -1)
    found = shape(apply("reconstruct", noisy(np.column_stack([along / 399, across / 19, 0 * along]), 0.0005)))
    assert found.euler == 1
    assert found.area == pytest.approx(1, rel=0.06)


def test_learning_brings_a_coarse_mesh_closer_to_the_truth(apply, tmp_path):
    def error(*flags):
        mesh = apply("reconstruct", ball(3000), "--vertices", 100, *flags)
        assert len(mesh.points) == 100
        return abs(shape(mesh).volume - 4 * np.pi / 3)

    assert error() < 0.3 * error("--rounds", 0)
    said = succeed(COMMAND, "reconstruct", tmp_path / "given.ply", "-o", tmp_path / "mesh.ply", "--json").stdout
    figures = json.loads(said)
    assert figures["energy"] < figures["first_energy"]
    assert figures["error"] < figures["first_error"]


def test_threads_units_and_origin_do_not_matter(apply):
    given = noisy(box(4000, [1, 1, 1])[0], 0.01)
    one, three = (apply("reconstruct", given, "--threads", count) for count in (1, 3))
    assert np.array_equal(one.points, three.points)
    assert np.array_equal(one.faces, three.faces)
    far = apply("reconstruct", given / 1000 + 5000)
    far.points = (far.points - 5000) * 1000
    assert shape(far).volume == pytest.approx(shape(one).volume, rel=0.002)


STEPS = np.linspace(0, 6, 300)[:, None]


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (ball(5), "too few"),
        (np.ones((200, 3)), "too few"),
        (STEPS * [1, 2, 3], "one line"),
        (np.hstack([np.cos(STEPS), np.sin(STEPS), 0 * STEPS]), "curves"),
    ],
)
def test_points_without_a_surface_are_refused_a_mesh_and_survive_denoising(apply, tmp_path, points, cause):
    assert np.allclose(apply("denoise", points).points, points, atol=0.02)
    for operation in "reconstruct", "upsample":
        done = run(COMMAND, operation, tmp_path / "given.ply", "-o", tmp_path / "refused.ply")
        assert done.returncode == 1
        assert cause in done.stderr


def test_the_published_methods_refuse_a_cloud(tmp_path):
    given = write_cloud(tmp_path / "given.ply", ball(100))
    assert "trained method" in run(COMMAND, "denoise", given, "-o", tmp_path / "out.ply", "--method", "local").stderr


def test_a_mesh_is_reconstructed_from_its_vertices_and_its_uvs_are_named_as_lost(tmp_path):
    given, output = tmp_path / "given.obj", tmp_path / "result.obj"
    given.write_text("".join(f"v {x} {y} {z}\n" for x, y, z in ball(2000)) + "vt 0 0\nf 1/1 2/1 3/1\n")
    assert "UVs" in succeed(COMMAND, "reconstruct", given, "-o", output).stderr
    keywords = [line.split()[0] for line in output.read_text().splitlines() if line]
    assert keywords.count("f") == 2 * keywords.count("v") - 4 > 1000 and "vt" not in keywords

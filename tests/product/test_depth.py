"""Depth images and range scans, through the command."""

import numpy as np
import pytest
from depth_support import BOX, WALL, mended, noisy, read_mesh, rms, room, write_pfm, write_scan
from support import COMMAND, run, succeed

Y, X = np.indices((96, 96))
ON_THE_WALL, ON_AN_EDGE = np.hypot(X - 72, Y - 72) < 7, np.hypot(X - 44, Y - 56) < 6


@pytest.mark.parametrize(("method", "share"), [("trained", 0.3), ("global", 0.5), ("local", 0.7)])
def test_denoise_finds_the_noise_removes_it_and_keeps_holes(tmp_path, method, share):
    given = np.where(ON_THE_WALL, np.nan, noisy(room(), 6))
    result, figures = mended(tmp_path, "denoise", given, "--method", method)
    assert (np.isnan(result) == ON_THE_WALL).all()
    assert rms((result - room())[~ON_THE_WALL]) < share * 6
    assert figures["noise"] == pytest.approx(6, rel=0.25)


@pytest.mark.parametrize("method", ["trained", "global"])
def test_units_and_threads_do_not_matter(tmp_path, method):
    given = np.where(ON_AN_EDGE, 0, noisy(room(), 6))
    one, _ = mended(tmp_path, "restore", given, "--method", method, "--threads", 1)
    three, _ = mended(tmp_path, "restore", given / 1024, "--method", method, "--threads", 3)
    assert (one == three * 1024).all()


def test_a_clean_image_stays_and_strength_scales_the_change(tmp_path):
    assert abs(mended(tmp_path, "restore", room())[0] - room()).max() < 1
    given = noisy(room(), 6).astype("f4")
    none, half, whole = (mended(tmp_path, "denoise", given, "--strength", share)[0] for share in (0, 0.5, 1))
    assert (none == given).all()
    assert np.allclose(half, (given + whole) / 2, atol=1e-3)


@pytest.mark.parametrize("method", ["trained", "global"])
def test_fill_keeps_known_pixels_and_the_background_and_carries_an_edge_through(tmp_path, method):
    holes, background = ON_THE_WALL | ON_AN_EDGE, X >= 90
    given = np.where(holes | background, np.nan, noisy(room(), 2)).astype("f4")
    result, figures = mended(tmp_path, "fill", given, "--method", method)
    assert (result == given)[~(holes | background)].all()
    assert (np.isnan(result) == background).all()
    assert (figures["holes_filled"], figures["holes_left"]) == (2, 0)
    assert np.mean(abs(result - room())[holes] < 10) > 0.95
    assert (np.minimum(abs(result - BOX - 35), abs(result - WALL - 115))[ON_AN_EDGE] < 50).all()


def test_the_largest_size_leaves_a_hole_and_all_closes_the_background(tmp_path):
    given = np.where(ON_THE_WALL | ON_AN_EDGE | (X >= 90), np.nan, room())
    result, figures = mended(tmp_path, "fill", given, "--max-size", 12)
    assert figures["holes_left"] == 1
    assert np.isnan(result[ON_THE_WALL]).all()
    # In these rows the ball comes within two pixels of the gap, so the fill cannot know that the wall goes on.
    beside_the_ball = range(25, 42)
    assert np.delete(abs(mended(tmp_path, "fill", given, "--all")[0] - room()), beside_the_ball, 0)[:, 90:].max() < 5


@pytest.mark.parametrize("method", ["trained", "global"])
@pytest.mark.parametrize("stripes", [9 * np.sin(Y * 1.1), np.random.default_rng(1).normal(size=96)[X] * 6])
def test_stripes_are_removed(tmp_path, method, stripes):
    result, _ = mended(tmp_path, "restore", noisy(room(), 4) + stripes, "--method", method)
    assert rms(result - room()) < 0.55 * rms(stripes)


def test_ribs_stay_unless_they_are_called_stripes(tmp_path):
    ribs = 10 * np.sin(X * 0.6)
    given = noisy(WALL + ribs, 1)
    assert rms(mended(tmp_path, "denoise", given)[0] - WALL - ribs) < 1
    assert rms(mended(tmp_path, "denoise", given, "--stripes", "remove")[0] - WALL) < 0.3 * rms(ribs)


def test_a_band_of_mixed_pixels_lands(tmp_path):
    given = noisy(1000 + 600 * np.clip((X + 0.3 * Y - 55) / 3, 0, 1), 3)
    assert (abs(mended(tmp_path, "restore", given)[0] - 1300) > 200).all()


def test_restore_lands_spikes_and_hanging_pixels(tmp_path):
    truth = np.where(X < 40, BOX, WALL)
    given = noisy(np.where(X == 40, WALL - 300, truth), 3)
    given[20, 70] = 900
    assert abs(mended(tmp_path, "restore", given)[0] - truth).max() < 15


@pytest.mark.parametrize("way", ["auto", "project", "insert"])
@pytest.mark.parametrize(("flags", "shift"), [((), 1.5), (("--align-corners",), 0)])
def test_upsampling_puts_a_plane_s_pixels_in_their_places(tmp_path, way, flags, shift):
    result, _ = mended(
        tmp_path, "upsample", noisy(1000.0 + 8 * X + 5 * Y, 0.1)[:32, :32], "--factor", 4, "--way", way, *flags
    )
    y, x = (np.indices((128, 128)) - shift) / 4
    assert rms((result - (1000 + 8 * x + 5 * y))[6:-6, 6:-6]) < 0.25


def test_upsampling_finds_edges_within_pixels(tmp_path):
    truth = room(64, 3)
    given = noisy(truth.reshape(64, 3, 64, 3).mean((1, 3)), 15)
    result, _ = mended(tmp_path, "upsample", given, "--factor", 3)
    assert rms(result - truth) < 0.7 * rms(np.kron(given, np.ones((3, 3))) - truth)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (3, 3)])
@pytest.mark.parametrize("method", ["trained", "global", "local"])
def test_tiny_level_and_empty_images_come_back(tmp_path, shape, method):
    assert np.allclose(mended(tmp_path, "upsample", np.full(shape, 7.0), "--method", method)[0], 7)
    assert np.isnan(mended(tmp_path, "restore", np.zeros(shape), "--method", method, "--all")[0]).all()


def test_a_mesh_faces_the_camera_and_breaks_at_jumps(tmp_path):
    given, mesh = write_pfm(tmp_path / "given.pfm", noisy(room(), 3)), tmp_path / "mesh.ply"
    assert "intrinsics" in run(COMMAND, "restore", given, "-o", mesh).stderr
    succeed(COMMAND, "restore", given, "-o", mesh, "--intrinsics", "200,210,48,40", "--depth-unit", 0.001)
    points, faces = read_mesh(mesh)
    a, b, c = points[faces].transpose(1, 0, 2)
    assert len(faces) > 0.93 * 2 * 95**2
    assert np.ptp(points[faces][..., 2], axis=1).max() < 0.1
    assert (np.sum(np.cross(b - a, c - a) * a, axis=1) < 0).all()
    assert np.allclose(points[0], np.array([-48 / 200, -40 / 210, 1]) * room()[0, 0] / 1000, atol=0.005)


CENTRE, TURN = np.array([5e5, -4e6, 100]), np.linalg.qr(np.random.default_rng(2).normal(size=(3, 3)))[0]


def ball(path):
    """An interlaced scan, with a hole, of a ball of radius 30 that is turned and far from the origin."""
    y, x = np.indices((64, 64)) - 31.5
    x = x + 0.25 * (-1) ** np.arange(64)[:, None]
    seen = (np.hypot(x, y) < 26) & (np.hypot(x - 6, y) > 4)
    z = np.where(seen, noisy(np.sqrt(abs(900 - x * x - y * y)), 0.2), np.nan)
    return write_scan(path, np.stack([x, y, z], axis=2) @ TURN + CENTRE)


def off_the_ball(points):
    return rms(np.linalg.norm(points - CENTRE, axis=1) - 30)


@pytest.mark.parametrize(
    ("line", "least", "most"),
    [
        ("denoise", 1, 1),
        ("restore", 1.02, 1.03),
        ("restore --method local", 1.02, 1.03),
        ("upsample", 4, 4),
        ("upsample --way insert", 4, 4),
        ("upsample --way project", 3.5, 4),
    ],
)
def test_a_range_scan_comes_closer_to_its_ball(tmp_path, line, least, most):
    given, result = ball(tmp_path / "ball.ply"), tmp_path / "result.ply"
    succeed(COMMAND, *line.split(), given, "-o", result)
    (before, _), (after, faces) = read_mesh(given), read_mesh(result)
    assert least <= len(after) / len(before) <= most
    assert off_the_ball(after) < 0.5 * off_the_ball(before)
    a, b, c = (after - CENTRE)[faces].transpose(1, 0, 2)
    assert (np.sum(np.cross(b - a, c - a) * a, axis=1) > 0).all()
    assert len(faces) == 0 if line == "denoise" else len(faces) > 1.85 * len(after)

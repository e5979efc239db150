"""The Python package, installed from its wheel."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import (
    COMMAND,
    ROOT,
    SAMPLE,
    by_the_command,
    noisy_torus,
    obj_points,
    succeed,
    torus_cloud,
    torus_error,
    torus_normals,
    write_obj,
)

POINTS, QUADS = noisy_torus()


def test_python_the_command_and_the_harness_agree(scanmend, tmp_path):
    given = POINTS.copy()
    result = scanmend.denoise(given, QUADS, strength=1.5)
    assert (given == POINTS).all() and torus_error(result) < 0.4 * torus_error(POINTS)
    assert np.allclose(result, by_the_command(tmp_path, POINTS, QUADS, "--strength", 1.5), rtol=0, atol=1e-12)
    harness, library = ROOT / "target/release/examples/harness", ROOT / "target/release/libscanmend_plugin.so"
    succeed(harness, library, "denoise", tmp_path / "given.obj", tmp_path / "harness.obj", "strength=1.5")
    assert (obj_points(tmp_path / "harness.obj") == obj_points(tmp_path / "result.obj")).all()


def test_an_analysis_is_applied_again_as_denoise_would(scanmend):
    found, mask = scanmend.analyse(POINTS, QUADS, quality="fast"), POINTS[:, 0] > 0
    for strength, weights in (0.5, mask), (1.5, None), (0, None):
        expected = scanmend.denoise(POINTS, QUADS, quality="fast", strength=strength, weights=weights)
        assert (found.apply(strength, weights) == expected).all()
    assert found.noise.shape == (len(POINTS),) and found.noise.mean() == pytest.approx(found.job.figure("noise"))
    with pytest.raises(scanmend.ArgumentError, match="strength must be"):
        found.apply(-1)
    assert (found.apply(0) == POINTS).all()


def test_every_way_to_give_a_mesh_gives_one_result(scanmend):
    expected = scanmend.denoise(POINTS, QUADS)
    triangles = QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    mixed = triangles[:10].tolist() + QUADS[5:].tolist()
    polygons = scanmend.Polygons(QUADS.ravel(), np.full(len(QUADS), 4))
    for faces in QUADS.astype(np.uint16), np.asfortranarray(QUADS), mixed, polygons:
        assert (scanmend.denoise(POINTS.tolist(), faces) == expected).all()
    single = scanmend.denoise(np.asfortranarray(POINTS, np.float32), QUADS, threads=1)
    assert single.dtype == np.float32 and (single == expected.astype(np.float32)).all()


def test_weights_pin_vertices(scanmend):
    free = POINTS[:, 0] > 0
    moved = (scanmend.denoise(POINTS, QUADS, weights=free) != POINTS).any(axis=1)
    assert (moved == free).all()


def test_a_cloud_s_normals_decide_the_front_side(scanmend):
    points = torus_cloud()
    inward = -torus_normals(points)
    assert ((scanmend.denoise(points, normals=True, point_normals=inward)[1] * inward).sum(axis=1) > 0).all()
    vertices, triangles = scanmend.reconstruct(points, point_normals=inward)
    assert np.linalg.det(vertices[triangles]).sum() < 0


def test_a_job_gives_figures_and_maps(scanmend):
    job = scanmend.Job("denoise").set_mesh(POINTS, QUADS).start()
    assert job.wait().summary.startswith("found noise") and job.done and job.progress == 1
    assert job.figure("mean_move") == pytest.approx(np.linalg.norm(job.output() - POINTS, axis=1).mean(), rel=1e-5)
    assert (job.output("source_vertices") == np.arange(len(POINTS))).all()
    assert (job.output("source_faces") == np.arange(len(QUADS))).all() and not len(job.output("new_faces"))
    triangles = job.output("triangles")
    assert len(triangles) == 2 * len(QUADS) and all(set(a) < set(b) for a, b in zip(triangles, QUADS.repeat(2, axis=0)))


def test_a_file_call_writes_what_the_command_writes(scanmend, tmp_path):
    dictionary = ROOT / "crates/core/dictionaries/mesh.safetensors"
    report = scanmend.denoise_file(SAMPLE, tmp_path / "pythön.ply", dictionary=dictionary)
    done = succeed(COMMAND, "denoise", SAMPLE, "-o", tmp_path / "command.ply")
    assert (tmp_path / "pythön.ply").read_bytes() == (tmp_path / "command.ply").read_bytes()
    assert report.summary in done.stderr and report.notes == ()


def test_mistakes_raise_exceptions_that_name_them(scanmend, tmp_path):
    broken = POINTS.copy()
    broken[5, 1] = np.nan
    for vertices, faces, keywords, error, words in [
        (POINTS[:, :2], QUADS, {}, scanmend.ArgumentError, "shape"),
        (POINTS, QUADS.ravel(), {}, scanmend.ArgumentError, "shape"),
        (POINTS, [0, 1, 2], {}, scanmend.ArgumentError, "list of vertex indices"),
        (POINTS, QUADS + 0.5, {}, scanmend.ArgumentError, "float64"),
        (POINTS, QUADS, {"strength": 11}, scanmend.ArgumentError, "from 0 to 10"),
        (POINTS, QUADS, {"strength": "2"}, scanmend.ArgumentError, "strength takes a number"),
        (POINTS, QUADS, {"threads": 0}, scanmend.ArgumentError, "threads"),
        (POINTS, QUADS + 1, {}, scanmend.InputError, "only 2016 vertices"),
        (POINTS, QUADS - 1, {}, scanmend.InputError, "negative"),
        (POINTS, QUADS + 2**32, {}, scanmend.InputError, "too large"),
        (POINTS, QUADS, {"method": "best"}, scanmend.ArgumentError, "one of"),
        (broken, QUADS, {}, scanmend.InputError, "vertex 5"),
        (POINTS, QUADS, {"weights": [1, 0]}, ValueError, "2 weights"),
        (POINTS, QUADS, {"dictionary": SAMPLE}, ValueError, "not a usable dictionary"),
        (POINTS, QUADS, {"dictionary": tmp_path / "absent"}, OSError, "absent"),
    ]:
        with pytest.raises(error, match=words):
            scanmend.denoise(vertices, faces, **keywords)
    with pytest.raises(scanmend.ArgumentError, match="zero byte"):
        scanmend.denoise_file(SAMPLE, f"{tmp_path}/out.ply\0.obj")
    assert not list(tmp_path.iterdir())


def test_progress_rises_to_one_on_the_calling_thread(scanmend):
    calls = []
    scanmend.denoise(*noisy_torus(400), threads=1, progress=lambda done: calls.append((done, threading.get_ident())))
    shares, threads = zip(*calls)
    assert len(shares) > 1 and list(shares) == sorted(shares) and shares[-1] == 1
    assert set(threads) == {threading.get_ident()}


@pytest.mark.parametrize(
    ("stop", "error"),
    [(lambda _: os.kill(os.getpid(), signal.SIGINT), KeyboardInterrupt), (lambda _: 1 / 0, ZeroDivisionError)],
)
def test_ctrl_c_or_an_exception_in_the_callback_stops_the_run(scanmend, tmp_path, stop, error):
    # Python leaves Ctrl-C ignored when it starts as a background job.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    given = write_obj(tmp_path / "large.obj", *noisy_torus(600))
    job = scanmend.Job("denoise", threads=1).start_file(given, tmp_path / "out.obj")
    with pytest.raises(error):
        job.wait(stop)
    assert job.done and list(tmp_path.iterdir()) == [given]
    with pytest.raises(scanmend.CancelledError):
        job.wait()


def test_calls_run_side_by_side_and_in_forked_children(scanmend):
    expected = scanmend.denoise(POINTS, QUADS)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(scanmend.denoise, [POINTS] * 2, [QUADS] * 2))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        results += pool.starmap_async(scanmend.denoise, [(POINTS, QUADS)] * 2).get(120)
    assert len(results) == 4 and all((result == expected).all() for result in results)


def test_a_kept_analysis_is_dropped_when_the_arrays_or_the_dictionary_change_or_after_a_cancel(scanmend, tmp_path):
    def run(**keywords):
        job = kept.start(points, QUADS, strength=0.5, **keywords)
        job.wait()
        assert (job.output() == scanmend.denoise(points, QUADS, strength=0.5, **keywords)).all()
        return job

    kept, points, own = scanmend.KeptAnalysis(), POINTS.copy(), tmp_path / "own.safetensors"
    first = run(quality="fast")
    assert run(quality="fast") is first
    first.cancel()
    assert run(quality="fast") is not first
    points[5] *= 1.01
    run(quality="fast")
    for name in "fast", "meshes":
        own.write_bytes((ROOT / f"tests/fixtures/dictionaries-1/{name}.safetensors").read_bytes())
        run(dictionary=own)

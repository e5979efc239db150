"""`scanmend.batch`, here and on a real Dask cluster."""

import os
import signal
import threading

import pytest
from distributed import Client, LocalCluster
from library import contents, make_library, timeless_rows
from support import COMMAND, noisy_torus, run, write_obj


def test_python_and_the_command_share_their_records(scanmend, tmp_path):
    good, shares = make_library(tmp_path / "in"), []
    result = scanmend.batch(
        "denoise", tmp_path / "in", tmp_path / "out", strength=2, include="*.obj", progress=shares.append
    )
    assert (result.done, list(result.failures), shares[-1]) == (len(good) - 1, ["shelf 1/empty.obj"], 1)
    done = run(COMMAND, "batch", "denoise", tmp_path / "in", "-o", tmp_path / "out", "--strength", 2)
    assert f"1 done, {len(good) - 1} already up to date, 2 failed" in done.stderr
    (tmp_path / "steps.toml").write_text('[[step]]\noperation = "denoise"\nstrength = 2.0')
    assert scanmend.batch(None, tmp_path / "in", tmp_path / "out", recipe=tmp_path / "steps.toml").skipped == len(good)

    with pytest.raises(scanmend.ArgumentError, match="strenght"):
        scanmend.batch("denoise", tmp_path / "in", tmp_path / "out", strenght=2)
    with pytest.raises(OSError, match="absent"):
        scanmend.batch("denoise", tmp_path / "absent", tmp_path / "out")


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(scanmend, tmp_path):
    good = make_library(tmp_path / "in", 24, rings=130)
    run(COMMAND, "batch", "denoise", tmp_path / "in", "-o", tmp_path / "local")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        workers = list(client.run(os.getpid).values())

        def kill_one(done):
            if done > 0.15 and len(workers) == 2:
                os.kill(workers.pop(), signal.SIGKILL)

        result = scanmend.batch("denoise", tmp_path / "in", tmp_path / "out", client=client, progress=kill_one)
        assert len(workers) == 1
        assert (result.done, len(result.failures), result.unfinished) == (len(good), 2, 0)
        assert contents(tmp_path / "out") == contents(tmp_path / "local")
        assert timeless_rows(tmp_path / "out") == timeless_rows(tmp_path / "local")
        assert scanmend.batch("denoise", tmp_path / "in", tmp_path / "local", client=client).skipped == len(good)

        (tmp_path / "steps.toml").write_text('[[step]]\noperation = "denoise"')

        def edit_recipe(_):
            # In one step, or a worker could read it while it is empty.
            (tmp_path / "edited.toml").write_text('[[step]]\noperation = "denoise"\nstrength = 2')
            (tmp_path / "edited.toml").replace(tmp_path / "steps.toml")

        with pytest.raises(scanmend.ArgumentError, match="began with"):
            scanmend.batch(
                None,
                tmp_path / "in",
                tmp_path / "mixed",
                recipe=tmp_path / "steps.toml",
                client=client,
                progress=edit_recipe,
            )
        assert "unfinished" in {row["status"] for row in timeless_rows(tmp_path / "mixed")}


@pytest.fixture
def client():
    """One worker with two threads, in this process."""
    options = {"n_workers": 1, "threads_per_worker": 2, "processes": False, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", protocol="tcp://", **options) as cluster, Client(cluster) as client:
        yield client


def test_a_cluster_keeps_what_the_user_writes_before_or_after_its_plan(scanmend, client, tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    for name in "abc":
        write_obj(tmp_path / f"in/{name}.obj", *noisy_torus(10))
    folders, submit = (tmp_path / "in", tmp_path / "out"), client.submit
    assert scanmend.batch("fill", *folders, client=client).done == 3

    def retouch_and_submit(*arguments, **keywords):
        (tmp_path / "out/b.obj").write_text("mine")
        return submit(*arguments, **keywords)

    monkeypatch.setattr(client, "submit", retouch_and_submit)
    for name in "a.obj", "report.csv":
        (tmp_path / "out" / name).write_text("mine")
    result = scanmend.batch("fill", *folders, client=client, max_size=1)
    assert (result.done, list(result.failures)) == (1, ["a.obj", "b.obj", str(tmp_path / "out/report.csv")])
    assert {(tmp_path / "out" / name).read_text() for name in ("a.obj", "b.obj", "report.csv")} == {"mine"}

    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/c.obj").write_text("mine")
    assert list(scanmend.batch("fill", tmp_path / "in", tmp_path / "raw", include="c.*", client=client).failures)
    assert os.listdir(tmp_path / "raw") == ["c.obj"]


def test_a_cancelled_batch_has_stopped_its_workers_when_it_raises(scanmend, client, tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/empty.obj").touch()
    write_obj(tmp_path / "in/long.obj", *noisy_torus(200))
    jobs, both_began, start = [], threading.Event(), scanmend.Job.start_batch

    def watched(job, source, target, request):
        start(job, source, target, request)
        if '"work"' in request:
            jobs.append(job)
        if len(jobs) == 2:
            both_began.set()
        return job

    def cancel(_):
        assert both_began.wait(60)
        raise KeyboardInterrupt

    monkeypatch.setattr(scanmend.Job, "start_batch", watched)
    with pytest.raises(KeyboardInterrupt):
        scanmend.batch("upsample", tmp_path / "in", tmp_path / "out", factor=8, client=client, progress=cancel)
    assert [job.done for job in jobs] == [True, True] and not (tmp_path / "out/long.obj").exists()

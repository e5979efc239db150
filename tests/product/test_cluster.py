"""`scanmend.batch`, here and on a real Dask cluster."""

import os
import signal

import pytest
from distributed import Client, LocalCluster
from library import contents, make_library, timeless_rows
from support import COMMAND, run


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
            (tmp_path / "steps.toml").write_text('[[step]]\noperation = "denoise"\nstrength = 2')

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

"""`scanmend batch`."""

import csv
import fcntl
import json
import os
import signal
import subprocess
import time

import numpy as np
import pytest
from library import contents, make_library, rows, timeless_rows
from support import COMMAND, ROOT, SAMPLE, noisy_torus, obj_points, run, succeed, write_obj

DICTIONARY = ROOT / "crates/core/dictionaries/mesh.safetensors"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()


def batch(*flags, source="in", target="out", operation="denoise"):
    done = run(COMMAND, "batch", operation, source, "-o", target, "--json", *flags)
    answer = json.loads(done.stdout)
    assert done.returncode == (1 if "error" in answer else 3 if answer.get("failures") else 0), done.stderr
    return answer


def to_do(*flags, **folders):
    return [file["input"] for file in batch("--dry-run", *flags, **folders)["files"] if file["action"] == "do"]


def test_results_are_the_single_command_s_and_bad_files_are_recorded(tmp_path):
    good = make_library(tmp_path / "in")
    # Large enough to get every thread to itself.
    write_obj(tmp_path / "in/large.obj", *noisy_torus(400))
    tally = batch("--strength", 1.5)
    assert (tally["done"], tally["skipped"], tally["other_files"]) == (len(good) + 1, 0, 1)
    assert [failure["file"] for failure in tally["failures"]] == ["cut.ply", "shelf 1/empty.obj"]
    for name in [*good, "large.obj"]:
        succeed(COMMAND, "denoise", f"in/{name}", "-o", f"single{name[-4:]}", "--strength", 1.5)
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / f"single{name[-4:]}").read_bytes()

    listed = rows(tmp_path / "out")
    assert "is empty" in listed[1]["error"] and not (tmp_path / "out/cut.ply").exists()
    concerns = [row["concern"] for row in listed[2:]]
    assert concerns == sorted(concerns, reverse=True)
    (large,) = (row for row in listed if row["file"] == "large.obj")
    moves = np.linalg.norm(obj_points(tmp_path / "out/large.obj") - obj_points(tmp_path / "in/large.obj"), axis=1)
    assert (large["mean_move"], large["largest_move"]) == pytest.approx((moves.mean(), moves.max()))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_batch_that_is_stopped_and_resumed_equals_an_unbroken_one(tmp_path, stop):
    good = make_library(tmp_path / "in", 30, rings=130)
    batch(target="unbroken")
    process = subprocess.Popen([COMMAND, "batch", "denoise", "in", "-o", "out", "--threads", "1", "--quiet"])
    while len(list(tmp_path.glob("out/.scanmend/*.json"))) < 4:
        assert process.poll() is None
        time.sleep(0.005)
    process.send_signal(stop)
    assert process.wait(60) == (130 if stop == signal.SIGINT else -stop)
    if stop == signal.SIGINT:
        assert "unfinished" in {row["status"] for row in rows(tmp_path / "out")}
    (tmp_path / "out/.scanmend-AbC123.tmp").write_text("as a kill in mid-write leaves it")

    tally = batch()
    assert tally["skipped"] >= 3 and tally["done"] > 0 and tally["skipped"] + tally["done"] == len(good)
    assert contents(tmp_path / "out") == contents(tmp_path / "unbroken")
    assert timeless_rows(tmp_path / "out") == timeless_rows(tmp_path / "unbroken")


def test_a_rerun_redoes_what_changed_and_nothing_else(tmp_path):
    paths = [write_obj(tmp_path / f"in/{name}.obj", *noisy_torus(40)) for name in "abcde"]
    assert len(to_do()) == 5 and not (tmp_path / "out").exists()
    batch()
    assert to_do() == to_do("--strength", 1, "--threads", 1) == []
    assert len(to_do("--strength", 2)) == 5

    before = paths[0].stat()
    paths[0].write_text(paths[0].read_text().replace("1", "2", 1))
    os.utime(paths[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    os.utime(paths[1], (0, 0))
    (tmp_path / "out/c.obj").unlink()
    (tmp_path / "out/d.obj").write_text("spoiled")
    assert to_do() == ["in/a.obj", "in/c.obj"] and to_do("--overwrite") == ["in/a.obj", "in/c.obj", "in/d.obj"]
    (tmp_path / "out/d.obj").unlink()

    (tmp_path / "mine").write_bytes(DICTIONARY.read_bytes())
    assert [batch("--dictionary", "mine")["done"] for _ in range(2)] == [5, 0]
    (tmp_path / "mine").write_bytes(DICTIONARY.read_bytes()[:-2] + b"\0\0")
    assert batch("--dictionary", "mine")["done"] == 5
    next(tmp_path.glob("out/.scanmend/*.json")).write_text('{"vers')
    assert batch("--dictionary", "mine")["done"] == 1


def test_patterns_match_names_paths_and_folders(tmp_path):
    make_library(tmp_path / "in", 3)
    assert to_do("--include", "*.ply") == ["in/cut.ply", "in/sample.PLY"]
    assert to_do("--include", "scan[01].obj", "--include", "shelf 2/") == [
        f"in/shelf {k}/scan{k}.obj" for k in range(3)
    ]
    assert to_do("--exclude", "shelf*", "--exclude", "/cut.*") == ["in/sample.PLY"]
    assert to_do("--include", "./*.obj") == []
    assert "[oops" in batch("--include", "[oops")["error"]


def test_inputs_are_never_overwritten(tmp_path):
    for name in "a.ply", "raw/a.ply", "in/b.ply":
        (tmp_path / "in" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "in" / name).write_bytes(SAMPLE.read_bytes())
    before = contents(tmp_path / "in")
    (tmp_path / "alias").symlink_to("in")
    assert "it is the input folder" in batch(target="alias")["error"]
    assert "holds scans" in batch(target="in/raw")["error"]
    assert [failure["file"] for failure in batch(target=".")["failures"]] == ["in/b.ply"]
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.ply").symlink_to("../in/raw/a.ply")
    assert "among the inputs" in batch("--exclude", "raw")["failures"][0]["error"]
    assert contents(tmp_path / "in") == before
    assert [batch(target="in/clean")[key] for key in ("done", "done", "skipped")] == [3, 0, 3]


def test_files_that_no_batch_made_are_kept_unless_asked(tmp_path):
    write_obj(tmp_path / "in/a.obj", *noisy_torus(40))
    batch()
    before = contents(tmp_path / "in")
    assert "no batch made it" in batch(source="out", target="in")["failures"][0]["error"]
    assert contents(tmp_path / "in") == before
    (tmp_path / "mine").mkdir()
    for name in "report.csv", "a.obj":
        (tmp_path / "mine" / name).write_text("my own")
    assert "report.csv exists" in batch(target="mine")["error"]
    assert batch("--overwrite", target="mine")["done"] == 1


def test_what_a_run_cannot_see_or_redo_is_said(tmp_path):
    write_obj(tmp_path / "in/a.obj", *noisy_torus(40))
    assert [batch(target=f"in/{name}")["done"] for name in ("mild", "strong", "mild")] == [1, 1, 0]
    assert "patterns" in batch("--include", "typo", target="in/mild")["error"] and len(rows(tmp_path / "in/mild")) == 1
    (tmp_path / "in/a.obj").write_text("broken")
    for name in "unmounted", "texture.png":
        (tmp_path / "in" / name).symlink_to("nowhere")
    spoiled, unmounted = batch("--include", "*.obj", target="in/mild")["failures"]
    assert "from an earlier run" in spoiled["error"] and unmounted["file"] == "unmounted"


def test_links_odd_names_and_clashing_outputs(tmp_path):
    mesh = noisy_torus(40)
    odd = ["-dash.obj", "new\nline.obj", os.fsdecode(b"latin\xe9.obj"), "名前.obj", ".hidden.obj", "x" * 240 + ".obj"]
    (tmp_path / "elsewhere").mkdir()
    for path in [*(f"in/{name}" for name in odd), "elsewhere/far.obj", "in/twin.obj"]:
        write_obj(tmp_path / path, *mesh)
    (tmp_path / "in/twin.ply").write_bytes(SAMPLE.read_bytes())
    (tmp_path / "in/._twin.ply").write_bytes(b"\0\5\26\7")
    for name, target in ("linked", "../elsewhere"), ("loop", "."), ("results", "../out"), ("gone.obj", "nowhere"):
        (tmp_path / "in" / name).symlink_to(target)
    (tmp_path / "out").mkdir()
    os.mkfifo(tmp_path / "in/pipe.obj")

    for done in len(odd) + 3, 0:
        tally = batch("--format", "ply")
        assert tally["done"] == done and [failure["file"] for failure in tally["failures"]] == ["gone.obj"]
    results = {name for name in contents(tmp_path / "out") if name.endswith(".ply")}
    assert results == {name[:-3] + "ply" for name in odd} | {"linked/far.ply", "twin.ply", "twin.obj.ply"}
    (tmp_path / "in/twin.obj.ply").write_bytes(SAMPLE.read_bytes())
    assert sum("the same result" in failure["error"] for failure in batch("--format", "ply")["failures"]) == 2


def test_a_file_beyond_the_budget_fails_alone_and_a_second_batch_is_kept_out(tmp_path):
    write_obj(tmp_path / "in/small.obj", *noisy_torus(40))
    write_obj(tmp_path / "in/large.obj", *noisy_torus(200))
    tally = batch("--memory", 0.005)
    assert tally["done"] == 1 and "budget is 0.00500 GB" in tally["failures"][0]["error"]
    with open(tmp_path / "out/.scanmend/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another batch" in batch()["error"]
    assert batch()["done"] == 1


def test_the_budget_counts_what_upsampling_adds(tmp_path):
    write_obj(tmp_path / "in/small.obj", *noisy_torus(40))
    assert batch("--memory", 0.005, "--factor", 2, operation="upsample")["done"] == 1
    (failure,) = batch("--memory", 0.005, "--factor", 8, operation="upsample")["failures"]
    assert "the budget is" in failure["error"]


def test_a_recipe_chains_its_steps(tmp_path):
    points, quads = noisy_torus()
    write_obj(tmp_path / "in/a.obj", points, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))
    (tmp_path / "recipes").mkdir()
    (tmp_path / "recipes/mine").write_bytes(DICTIONARY.read_bytes())
    step = '[[step]]\noperation = "denoise"\n'
    steps = f'{step}strength = 0.5\n{step}strength = 2\ndictionary = "mine"'
    (tmp_path / "recipes/two.toml").write_text(f"version = 1\n{steps}", "utf-8-sig", newline="\r\n")
    succeed(COMMAND, "batch", "--recipe", "recipes/two.toml", "in", "-o", "out")
    succeed(COMMAND, "denoise", "in/a.obj", "-o", "half.obj", "--strength", 0.5)
    succeed(COMMAND, "denoise", "half.obj", "-o", "both.obj", "--strength", 2)
    assert np.abs(obj_points(tmp_path / "out/a.obj") - obj_points(tmp_path / "both.obj")).max() < 1e-4
    assert run(COMMAND, "batch", "--recipe", "recipes/two.toml", "denoise", "in", "-o", "out").returncode != 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[[step]]\noperation = "denoise"\nstrenght = 2', 'step 1: there is no parameter called "strenght"'),
        ('[[step]]\noperation = "denoise"\nstrength = "2"', "strength takes a number"),
        ('[[step]]\noperation = "denoise"\nstrength = true', "strength takes a number"),
        ('[[step]]\noperation = "denoise"\nstrength = 1,5', "line 3"),
        ('[[step]]\nopration = "denoise"', "opration"),
        ('[[step]]\noperation = "denoize"', "denoize"),
        ('[[steps]]\noperation = "denoise"', "`steps`"),
        ("version = 2", "version is 2"),
        ("", "no [[step]]"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(tmp_path, text, words):
    (tmp_path / "steps.toml").write_text(text)
    done = run(COMMAND, "batch", "--recipe", "steps.toml", "in", "-o", "out")
    assert (
        done.returncode == 1 and "steps.toml: " in done.stderr and words in done.stderr and done.stderr.count("\n") == 1
    )
    assert not (tmp_path / "out").exists()


def test_the_spreadsheet_has_the_same_rows_and_no_formulas(tmp_path):
    points, quads = noisy_torus(40)
    names = ["=1+1.obj", "@sum.obj", "+x.obj", "-x.obj", 'a,"b";=c.obj']
    for name in names:
        write_obj(tmp_path / "in" / name, points, np.delete(quads, [5, 300], axis=0))
    batch()
    with open(tmp_path / "out/report.csv", encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    assert {row["file"] for row in table} == {f"'{name}" for name in names[:4]} | {names[4]}
    for row, expected in zip(table, rows(tmp_path / "out"), strict=True):
        assert list(row) == list(expected) and float(row["noise"]) == expected["noise"]
        assert (row["output"], row["holes_filled"], row["holes_left"]) == (row["file"], "0", "2")


def test_a_table_is_not_overwritten_by_the_report(tmp_path):
    np.savetxt(tmp_path / "in/report.csv", noisy_torus(40)[0], delimiter=",")
    assert "the report's name" in batch()["failures"][0]["error"]

"""A batch replaces only its own bytes, and passes over nothing in silence."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from library import rows
from PIL import Image
from stand_ins import preloading
from support import COMMAND, ROOT, depth_scene, noisy_torus, run, torus_cloud, write_obj

REPORTS = ["report.csv", "report.html", "report.json"]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scan(name, rings=10):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return write_obj(Path(name), *noisy_torus(rings))


def batch(*flags, source="in", target="out", steps=("fill",)):
    return json.loads(run(COMMAND, "batch", *steps, source, "-o", target, "--json", *flags).stdout)


def failed(tally):
    return {failure["file"]: failure["error"] for failure in tally["failures"]}


def everything(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def passed_over(folder):
    return {each["file"]: each["reason"] for each in json.loads(Path(folder, "report.json").read_text())["passed_over"]}


def retouch(name):
    """Keeps the size and the date."""
    path = Path(name)
    before, edited = path.stat(), path.read_bytes().replace(b"1", b"3", 1)
    assert edited != path.read_bytes()
    path.write_bytes(edited)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    return edited


def test_a_retouched_result_and_a_file_in_place_of_a_failure_stay():
    scan("in/a.obj")
    Path("in/b.obj").write_text("junk")
    batch()
    mine = {"a.obj": retouch("out/a.obj"), "b.obj": scan("out/b.obj", 12).read_bytes()}
    scan("in/b.obj")
    for flags in (), ("--max-size", 1):
        errors = failed(batch(*flags))
        assert "has been changed" in errors["a.obj"] and "no batch made it" in errors["b.obj"]
        assert {name: Path("out", name).read_bytes() for name in mine} == mine
    assert [row["status"] for row in rows(Path("out"))] == ["failed"] * 2
    assert batch("--overwrite")["done"] == batch("--max-size", 1)["done"] == 2


def test_a_result_stays_the_batch_s_own_through_a_failure():
    scan("in/a.obj")
    batch()
    Path("in/a.obj").write_text("junk")
    assert "from an earlier run" in failed(batch())["a.obj"]
    scan("in/a.obj", 12)
    assert batch()["done"] == 1


def test_another_folder_s_scan_changes_nothing():
    scan("in/a.obj")
    scan("other/a.obj", 12)
    batch()
    before = everything("out")
    assert str(Path("in/a.obj").resolve()) in failed(batch(source="other"))["a.obj"]
    assert everything("out") == before


def test_folders_may_move_and_their_scans_then_change():
    scan("old/in/a.obj")
    batch(source="old/in", target="old/out")
    os.rename("old", "new")
    scan("new/in/a.obj", 12)
    assert batch(source="new/in", target="new/out")["done"] == 1
    os.rename("new/in", "in")
    assert batch(target="new/out")["skipped"] == 1
    scan("in/a.obj", 14)
    assert batch(target="new/out")["done"] == 1


@pytest.mark.parametrize("name", REPORTS)
def test_an_edited_report_stays_and_the_batch_goes_on(name):
    scan("in/a.obj")
    batch()
    edited = retouch(f"out/{name}")
    scan("in/new.obj")
    for done in 1, 0:
        tally = batch()
        assert (tally["done"], list(failed(tally))) == (done, [f"out/{name}"])
    assert Path("out", name).read_bytes() == edited
    assert all(b"new.obj" in Path("out", other).read_bytes() for other in REPORTS if other != name)
    assert not failed(batch("--overwrite")) and b"new.obj" in Path("out", name).read_bytes()


def test_only_untouched_thumbnails_make_way():
    pictures = []
    for rings in 10, 12, 14:
        scan("in/a.obj", rings)
        batch()
        pictures.append(Path("out", rows(Path("out"))[0]["thumbnail"]))
        pictures[0].write_text("with my notes")
    assert [picture.exists() for picture in pictures] == [True, False, True]


@pytest.mark.parametrize("is_rerun", [False, True])
def test_after_a_kill_at_any_step_a_batch_knows_its_own_files_from_the_user_s(tmp_path, is_rerun):
    environment = preloading("killed_at_rename", tmp_path)
    for step in range(1, 100):
        out, mine = f"out{step}", f"mine{step}"
        if is_rerun:
            scan("in/a.obj", 12)
            batch(target=out)
        scan("in/a.obj")
        line = [COMMAND, "batch", "fill", "in", "-o", out, "-q"]
        if subprocess.run(line, env={**environment, "STEP": str(step)}).returncode == 0:
            break
        shutil.copytree(out, mine)
        for name in "a.obj", "report.csv":
            Path(mine, name).write_text("mine")
        assert set(failed(batch(target=mine))) >= {"a.obj"}
        assert Path(mine, "a.obj").read_text() == Path(mine, "report.csv").read_text() == "mine"
        scan("in/a.obj", 14)
        tally = batch(target=out)
        assert (tally["done"], failed(tally)) == (1, {})
    assert 10 < step < 99


def test_nothing_replaces_a_file_that_an_input_names():
    model = scan("in/model.obj")
    model.write_text("mtllib model.mtl\n" + model.read_text())
    Path("in/model.mtl").write_text("newmtl skin\nbump ../out/height.png\n")
    Path("out").mkdir()
    Path("out/height.png").write_text("the texture")
    Image.fromarray(depth_scene()[1]).save("in/height.png")
    assert "files that they name" in failed(batch("--overwrite", "--include", "*.png"))["height.png"]
    Path("out/report.html").symlink_to("../in/model.mtl")
    before = everything(".")
    assert "one of the inputs" in batch("--overwrite")["error"]
    assert everything(".") == before and Path("out/height.png").read_text() == "the texture"


def test_a_refusal_leaves_nothing_behind():
    scan("in/a.obj")
    scan("raw/a.obj", 12)
    Path("empty").mkdir()
    before = everything(".")
    assert failed(batch(target="raw")) and "error" in batch(source="empty") and "error" in batch("--include", "typo")
    assert everything(".") == before


def test_only_texts_that_are_tables_of_points_are_taken():
    Path("in/out").mkdir(parents=True)
    np.savetxt("in/wall.txt", torus_cloud())
    np.savetxt("in/pose.txt", np.eye(4))
    Path("in/heights.asc").write_text("ncols 3\nnrows 20\n" + "1.5 2.5 3.5\n" * 20)
    for name in "in/readme.txt", "in/out/readme.txt":
        Path(name).write_text("Scanned in 2 days, from 14 stations, with 3 targets.\n")
    assert not failed(batch(target="in/out", steps=["denoise"]))
    assert [row["file"] for row in rows(Path("in/out"))] == ["wall.txt"]
    assert passed_over("in/out").keys() == {"heights.asc", "out", "pose.txt", "readme.txt"}


def test_all_that_is_passed_over_is_named():
    for name in "first/a.obj", "in/a.obj", "in/drafts/b.obj", "in/._a.obj", "in/marked/c.obj":
        scan(name)
    Path("in/marked/.scanmend").mkdir()
    batch(source="first", target="in/earlier")
    scan("in/earlier/mine.obj")
    Path("in/statue.abc").touch()
    Path("in/loop").symlink_to(".")
    os.mkfifo("in/pipe.obj")
    Image.new("RGB", (4, 4)).save("in/photo.png")
    for _ in range(2):
        tally = batch("--exclude", "drafts", target="in/out")
    assert {row["file"] for row in rows(Path("in/out"))} == {"a.obj", "marked/c.obj", "earlier/mine.obj"}
    expected = {
        "._a.obj": "macOS",
        "drafts/b.obj": "patterns",
        "earlier/a.obj": "another batch",
        "loop": "links back",
        "out": "output folder",
        "photo.png": "colour",
        "pipe.obj": "regular",
        "statue.abc": "Blender",
        **{f"earlier/{name}": "report" for name in [*REPORTS, "report-pictures"]},
    }
    named = passed_over("in/out")
    assert named.keys() == expected.keys() and all(expected[name] in named[name] for name in named)
    assert (tally["passed_over"], tally["other_files"]) == (len(named), 2)
    assert "pass in/statue.abc: Alembic" in run(COMMAND, "batch", "fill", "in", "-o", "new", "--dry-run").stdout


@pytest.fixture
def version_1(in_a_new_folder):
    """What `scanmend batch --recipe steps.toml in -o out` left when records had version 1. Gives its rerun."""
    shutil.copytree(ROOT / "tests/fixtures/batch-v1", ".", dirs_exist_ok=True)
    return lambda: batch(steps=("--recipe", "steps.toml"))


def test_the_untouched_output_of_version_1_is_the_batch_s_own(version_1):
    old = {row["file"]: row for row in rows(Path("out"))}
    tally = version_1()
    assert (tally["done"] + tally["skipped"], list(failed(tally))) == (2, ["broken.obj"])
    for row in rows(Path("out")):
        assert list(row)[:15] == list(old[row["file"]]) and row["holes_filled"] == old[row["file"]]["holes_filled"]
    assert "\ng patch\n" in Path("out/a.obj").read_text() and version_1()["skipped"] == 2
    scan("in/a.obj")
    assert version_1()["done"] == 1


@pytest.mark.parametrize("name", ["a.obj", *REPORTS])
def test_what_was_retouched_after_version_1_stays(version_1, name):
    edited = retouch(f"out/{name}")
    for _ in range(2):
        assert set(failed(version_1())) == {"broken.obj", name if name == "a.obj" else f"out/{name}"}
        assert Path("out", name).read_bytes() == edited


def test_version_1_vouches_neither_for_a_failure_s_path_nor_for_another_scan(version_1):
    for name in "in/a.obj", "in/broken.obj", "out/broken.obj":
        scan(name)
    errors = failed(version_1())
    assert "other contents" in errors["a.obj"] and "no batch made it" in errors["broken.obj"]


def test_a_result_of_version_1_stays_the_batch_s_own_through_a_failure(version_1):
    assert "budget" in failed(batch("--memory", 1e-9))["a.obj"]
    assert version_1()["done"] == 2

"""No output replaces a file that goes into the work."""

import json
import shutil

import pytest
from PIL import Image
from support import COMMAND, ROOT, run, succeed

FACE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl skin\nf 1/1 2/1 3/1\n"
PLY = (
    "ply\nformat ascii 1.0\ncomment TextureFile {}\nelement vertex 3\nproperty float x\nproperty float y\n"
    "property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
    "0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"
)


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    """The same textured triangle, which names its texture in many ways."""
    monkeypatch.chdir(tmp_path)
    for folder in "in", "out":
        (tmp_path / folder).mkdir()
    Image.new("RGB", (4, 4)).save("in/my skin é.png")
    (tmp_path / "link.png").symlink_to("in/my skin é.png")
    texts = {
        "a.mtl": "newmtl skin\nmap_Kd -s 1 1 1 my skin é.png\n",
        "b.mtl": "newmtl other\nbump C:\\elsewhere\\my skin é.png -bm 2\n",
        "a.obj": "mtllib a.mtl\n" + FACE,
        "late.obj": "# padding\n" * 4000 + "mtllib b.mtl none.mtl\n" + FACE,
        "a.ply": PLY.format("my skin é.png"),
        "absolute.ply": PLY.format(tmp_path / "in/my skin é.png"),
        "a.gltf": json.dumps({"images": [{"uri": "my%20skin%20é.png"}]}),
    }
    for name, text in texts.items():
        (tmp_path / "in" / name).write_text(text, encoding="utf-8")


def assert_refused(folder, *line):
    def files():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before, done = files(), run(COMMAND, *line)
    assert done.returncode == 1 and "would overwrite" in done.stderr, done.stderr
    assert files() == before


@pytest.mark.parametrize("model", ["a.obj", "late.obj", "a.ply", "absolute.ply", "a.gltf"])
@pytest.mark.parametrize("texture", ["in/my skin é.png", "link.png"])
def test_a_preview_spares_a_texture_however_it_is_named(tmp_path, model, texture):
    assert_refused(tmp_path, "denoise", f"in/{model}", "-o", "out/a.ply", "--preview", texture)


@pytest.mark.parametrize(
    "line",
    [
        "convert in/a.obj -o link.png",
        "learn in/a.obj -o in/a.mtl",
        "learn in/a.obj -o mine.safetensors --atlas link.png",
        "compare in/a.obj in/a.ply --heatmap in/a.ply",
        "train in -o in/b.mtl",
        "train in -o in/a.ply",
        "train --noise-sample in/a.obj -o link.png",
    ],
)
def test_every_output_spares_the_inputs(tmp_path, line):
    assert_refused(tmp_path, *line.split())


def test_no_output_replaces_a_dictionary(tmp_path):
    shutil.copy(ROOT / "crates/core/dictionaries/mesh.safetensors", "mine.png")
    denoise = ["denoise", "in/a.obj", "--dictionary", "mine.png", "-o"]
    assert_refused(tmp_path, *denoise, "mine.png")
    assert_refused(tmp_path, *denoise, "out/a.obj", "--preview", "mine.png")
    assert_refused(tmp_path, "learn", "--dictionary", "mine.png", "--atlas", "mine.png")
    assert_refused(tmp_path, "train", "in", "--from", "mine.png", "-o", "mine.png")


def test_a_preview_spares_the_copy_of_a_texture_beside_the_output(tmp_path):
    line = ["denoise", "in/a.obj", "-o", "out/a.obj", "--strength", 0]
    assert_refused(tmp_path, *line, "--preview", "out/my skin é.png")
    succeed(COMMAND, *line)
    assert_refused(tmp_path, *line, "--preview", "out/my skin é.png")


def test_a_scan_may_replace_itself_and_one_that_its_comment_mentions(tmp_path):
    succeed(COMMAND, "convert", "in/a.obj", "-o", "in/a.obj")
    (tmp_path / "in/clean.obj").write_text("# made from late.obj\n" + FACE)
    succeed(COMMAND, "convert", "in/clean.obj", "-o", "in/late.obj")
    assert (tmp_path / "in/late.obj").read_text().startswith("# made from")

"""EXR files that Blender's OpenEXR library writes and reads."""

import importlib

import bpy
import numpy as np
import pytest
import tifffile
from support import COMMAND, depth_scene, run, succeed

bpy.utils.expose_bundled_modules()
oiio = importlib.import_module("OpenImageIO")

PASSES = ["View.Combined.R", "View.Combined.G", "View.Combined.B", "View.Normal.X", "View.Normal.Y", "View.Normal.Z"]


@pytest.fixture(autouse=True)
def empty_scene():
    """These tests need no add-on."""


def write(path, channels, kind="float", compression="zip"):
    height, width = next(iter(channels.values())).shape
    spec = oiio.ImageSpec(width, height, len(channels), kind)
    spec.channelnames = tuple(channels)
    spec.attribute("compression", compression)
    spec.attribute("shot", "sq010")
    file = oiio.ImageOutput.create(str(path))
    assert file.open(str(path), spec) and file.write_image(np.dstack(list(channels.values())).astype(np.float32))
    file.close()
    return path


def read(path):
    file = oiio.ImageInput.open(str(path))
    pixels = file.read_image("float")
    return {name: pixels[..., at] for at, name in enumerate(file.spec().channelnames)}, file.spec()


def test_the_depth_pass_is_restored_and_the_others_stay(tmp_path):
    truth, noisy = depth_scene()
    passes = {name: np.random.default_rng(at).random(truth.shape, np.float32) for at, name in enumerate(PASSES)}
    depth = np.where(np.arange(64) < 10, 1e10, np.where(noisy, noisy, truth))
    succeed(COMMAND, "denoise", write(tmp_path / "a.exr", passes | {"View.Depth.Z": depth}), "-o", tmp_path / "b.exr")
    found, spec = read(tmp_path / "b.exr")
    assert all(np.array_equal(found[name], passes[name]) for name in PASSES) and spec["shot"] == "sq010"
    assert (found["View.Depth.Z"][:, :10] == 1e10).all()
    assert np.abs(found["View.Depth.Z"] - truth)[:, 10:].mean() < 0.5 * np.abs(depth - truth)[:, 10:].mean()


@pytest.mark.parametrize(
    ("names", "kind", "compression"), [("Y", "float", "piz"), ("RGB", "half", "zips"), ("Z", "float", "rle")]
)
def test_depth_is_found_under_any_usual_name(tmp_path, names, kind, compression):
    depth = depth_scene()[1]
    source = write(tmp_path / "a.exr", dict.fromkeys(names, depth), kind, compression)
    succeed(COMMAND, "convert", source, "-o", tmp_path / "b.tif")
    succeed(COMMAND, "convert", tmp_path / "b.tif", "-o", tmp_path / "c.exr")
    succeed(COMMAND, "upsample", source, "-o", tmp_path / "d.exr", "--factor", 2)
    assert np.array_equal(tifffile.imread(tmp_path / "b.tif"), depth)
    assert np.array_equal(read(tmp_path / "c.exr")[0]["Z"], depth)
    larger, spec = read(tmp_path / "d.exr")
    assert larger[names[0]].shape == (spec.full_height, spec.full_width) == (96, 128)


def test_a_colour_picture_is_refused(tmp_path):
    source = write(tmp_path / "a.exr", {name: np.full((4, 4), at) for at, name in enumerate("RGB")})
    assert "colour picture" in run(COMMAND, "denoise", source, "-o", tmp_path / "b.exr").stderr

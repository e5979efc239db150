"""Files that Blender writes go through the command, and come back into Blender."""

import pytest
from exchange import check_conversion, check_round_trips


@pytest.fixture(autouse=True)
def empty_scene():
    """These tests need no add-on."""


@pytest.mark.parametrize("suffix", [".usda", ".usdc", ".usdz", ".glb", ".fbx"])
def test_a_scene_comes_back_with_its_materials_uvs_and_hierarchy(tmp_path, suffix):
    check_round_trips(tmp_path, suffix)


def test_draco_comes_back_compressed(tmp_path):
    check_round_trips(tmp_path, ".glb", export_draco_mesh_compression_enable=True)
    assert all(b"KHR_draco_mesh_compression" in path.read_bytes() for path in tmp_path.glob("*/scan.glb"))


@pytest.mark.parametrize(
    "suffixes", [".usdz .usda .glb .usdz .3mf .usdc", ".glb .usda .usdz .glb", ".fbx .glb .fbx .glb", ".obj .fbx"]
)
def test_a_conversion_looks_the_same(tmp_path, suffixes):
    check_conversion(tmp_path, suffixes.split())

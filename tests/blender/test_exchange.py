"""Files that Blender writes go through the command, and come back into Blender."""

import pytest
from exchange import check_conversion, check_round_trips


@pytest.fixture(autouse=True)
def empty_scene():
    """These tests need no add-on."""


@pytest.mark.parametrize("suffix", [".usda", ".usdc", ".usdz", ".glb"])
def test_a_scene_comes_back_with_its_materials_uvs_and_hierarchy(tmp_path, suffix):
    check_round_trips(tmp_path, suffix)


@pytest.mark.parametrize("suffixes", [".usdz .usda .glb .usdz .3mf .usdc", ".glb .usda .usdz .glb"])
def test_a_conversion_looks_the_same(tmp_path, suffixes):
    check_conversion(tmp_path, suffixes.split())

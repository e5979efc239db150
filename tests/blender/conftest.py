import importlib.util
import os
import tempfile

import pytest
from support import built

# Blender reads this when it is imported.
PROFILE = tempfile.TemporaryDirectory()
os.environ["BLENDER_USER_RESOURCES"] = PROFILE.name

import bpy  # noqa: E402  # which also makes bmesh importable


@pytest.fixture(scope="session")
def extension():
    """The built zip, installed into the empty profile."""
    assert not importlib.util.find_spec("scanmend"), "the package must come from the zip"
    bpy.ops.extensions.package_install_files(
        filepath=str(built("*blender*.zip")), repo="user_default", enable_on_install=True
    )
    assert "bl_ext.user_default.scanmend" in bpy.context.preferences.addons
    return importlib.import_module("bl_ext.user_default.scanmend")


@pytest.fixture(autouse=True)
def empty_scene(extension):
    bpy.ops.wm.read_homefile(use_empty=True)

"""Denoises the sample with the Blender extension, and renders the pictures in this folder.

Usage: render.py ZIP, with a Python that has bpy.
"""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SPACING, TILT, PANEL_PIXELS = 3.1, 0.85, 520


def add_sample(bpy: Any, place: int) -> Any:
    bpy.ops.wm.ply_import(filepath=str(HERE.parent / "sample.ply"))
    thing = bpy.context.object
    thing.location.x, thing.rotation_euler.x = place * SPACING, -TILT
    thing.data.shade_flat()
    return thing


def show_displacement(bpy: Any, thing: Any) -> None:
    material = bpy.data.materials.new("Displacement")
    material.use_nodes = True
    tree = material.node_tree
    moved, scale, ramp = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("Attribute", "MapRange", "ValToRGB"))
    moved.attribute_name, scale.inputs["From Max"].default_value = "scanmend_displacement", 0.03
    ramp.color_ramp.elements[0].color, ramp.color_ramp.elements[1].color = (0.1, 0.3, 0.8, 1), (1, 0.35, 0.02, 1)
    tree.links.new(moved.outputs["Fac"], scale.inputs["Value"])
    tree.links.new(scale.outputs[0], ramp.inputs[0])
    tree.links.new(ramp.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
    thing.data.materials.append(material)


def render(bpy: Any, name: str, panels: int) -> None:
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=((panels - 1) * SPACING / 2, 0, 10))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", panels * SPACING
    scene.render.resolution_x, scene.render.resolution_y = panels * PANEL_PIXELS, int(0.8 * PANEL_PIXELS)
    scene.render.filepath = str(HERE / name)
    bpy.ops.render.render(write_still=True)


def main(bpy: Any, archive: str) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
    scene = bpy.context.scene
    scene.render.engine, scene.render.film_transparent, scene.view_settings.view_transform = "CYCLES", True, "Standard"
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.max_bounces = 24, False, 0
    scene.render.dither_intensity, scene.render.image_settings.compression = 0, 100
    for stamp in (name for name in dir(scene.render) if name.startswith("use_stamp_")):
        setattr(scene.render, stamp, False)
    for turn, energy in ((-0.6, -0.7, 0), 2.6), ((0.5, 0.9, 0), 0.6), ((0, 0, 0), 0.4):
        bpy.ops.object.light_add(type="SUN", rotation=turn)
        bpy.context.object.data.energy, bpy.context.object.data.use_shadow = energy, False

    add_sample(bpy, 0)
    add_sample(bpy, 1)
    bpy.ops.scanmend.denoise()
    render(bpy, "before-after.png", 2)
    third = add_sample(bpy, 2)
    bpy.ops.scanmend.denoise(store_displacement=True)
    show_displacement(bpy, third)
    render(bpy, "displacement.png", 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as profile:
        os.environ["BLENDER_USER_RESOURCES"] = profile
        main(__import__("bpy"), os.path.abspath(sys.argv[1]))

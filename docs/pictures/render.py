"""Mends the sample with the Blender extension, and renders the pictures in this folder.

Usage: render.py ZIP, with a Python that has bpy.
"""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).resolve().parent
SPACING, TILT = 3.1, 0.85
# Where the raw scan gets holes, and how wide, and where it gets debris.
HOLES = [((0.75, -0.65, 0.4), 0.2), ((-0.95, -0.3, 0.4), 0.14), ((0.1, 1.0, 0.4), 0.17)]
DEBRIS = [(-1.2, 1.1, 0.3), (1.25, 1.1, 0.1), (0.1, 0.0, 0.1), (-1.2, -1.2, 0.2), (1.3, -1.1, -0.2)]
ORANGE = (1, 0.25, 0.02, 1)


def add_sample(bpy: Any, place: int) -> Any:
    bpy.ops.wm.ply_import(filepath=str(HERE.parent / "sample.ply"))
    thing = bpy.context.object
    thing.location.x, thing.rotation_euler.x = place * SPACING, -TILT
    thing.data.shade_flat()
    return thing


def add_raw_scan(bpy: Any, place: int) -> Any:
    """The sample, with holes and floating scraps."""
    import bmesh

    thing = add_sample(bpy, place)
    edited: Any = bmesh.new()
    edited.from_mesh(thing.data)
    lost = [v for v in edited.verts if any(np.linalg.norm(np.subtract(v.co, at)) < radius for at, radius in HOLES)]
    bmesh.ops.delete(edited, geom=lost, context="VERTS")
    rng = np.random.default_rng(0)
    for at in DEBRIS:
        scrap: Any = bmesh.ops.create_icosphere(edited, subdivisions=1, radius=0.04)
        for vertex in scrap["verts"]:
            vertex.co = np.add(vertex.co, at) + rng.normal(0, 0.012, 3)
    edited.to_mesh(thing.data)
    return thing


def show_colours(bpy: Any, thing: Any, attribute: str) -> None:
    material = bpy.data.materials.new(attribute)
    material.use_nodes = True
    tree = material.node_tree
    colours = tree.nodes.new("ShaderNodeAttribute")
    colours.attribute_name = attribute
    tree.links.new(colours.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    thing.data.materials.append(material)


def show_faults(bpy: Any, thing: Any) -> None:
    """In the colour of Edit Mode's selection."""
    colours = np.tile([0.8, 0.8, 0.8, 1], (len(thing.data.vertices), 1))
    for kind in "holes", "debris":
        bpy.ops.scanmend.select_faults(kind=kind)
        bpy.ops.object.mode_set(mode="OBJECT")
        colours[[vertex.select for vertex in thing.data.vertices]] = ORANGE
    thing.data.color_attributes.new("Faults", "FLOAT_COLOR", "POINT").data.foreach_set("color", colours.ravel())
    show_colours(bpy, thing, "Faults")


def render(bpy: Any, name: str, panel_pixels: int) -> None:
    """The meshes, side by side. They are then deleted."""
    scene, meshes = bpy.context.scene, [each for each in bpy.data.objects if each.type == "MESH"]
    bpy.ops.object.camera_add(location=((len(meshes) - 1) * SPACING / 2, 0, 10))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", len(meshes) * SPACING
    scene.render.resolution_x, scene.render.resolution_y = len(meshes) * panel_pixels, int(0.8 * panel_pixels)
    scene.render.filepath = str(HERE / name)
    bpy.ops.render.render(write_still=True)
    bpy.data.batch_remove(meshes)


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
    render(bpy, "before-after.png", 520)

    show_faults(bpy, add_raw_scan(bpy, 0))
    add_raw_scan(bpy, 1)
    bpy.ops.scanmend.clean()
    add_raw_scan(bpy, 2)
    bpy.ops.scanmend.clean(faces=1000)
    render(bpy, "clean.png", 300)

    add_sample(bpy, 0)
    bpy.ops.scanmend.denoise(live=True, strength=0.4)
    for place in 1, 2:
        thing = add_sample(bpy, place)
        mask = thing.vertex_groups.new()
        for vertex in thing.data.vertices:
            mask.add([vertex.index], 0.5 + 2 * vertex.co.x, "REPLACE")
        bpy.ops.scanmend.denoise(live=True, vertex_group=mask.name)
    bpy.ops.scanmend.heat_map()
    show_colours(bpy, thing, "scanmend_heat_map")
    render(bpy, "modifier.png", 300)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as profile:
        os.environ["BLENDER_USER_RESOURCES"] = profile
        main(__import__("bpy"), os.path.abspath(sys.argv[1]))

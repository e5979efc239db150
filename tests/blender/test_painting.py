"""Filled holes get a texture, in real Blender."""

import bpy
import numpy as np
import pytest
from scene import add_scan, attribute, polygons, seen
from texture_support import SIDE, colour_errors, textured_torus


def pixels_of(image):
    return np.array(image.pixels[:]).reshape(*image.size[:][::-1], 4)[::-1] * 255


@pytest.mark.parametrize("is_float", [False, True])
def test_fill_paints_a_packed_image_for_a_copy_of_the_material(is_float):
    points, quads, uvs, pixels = textured_torus()
    thing, image = add_scan("Scan", points, quads), bpy.data.images.new("Skin", SIDE, SIDE, float_buffer=is_float)
    image.pixels[:] = (np.dstack([pixels[::-1], np.full((SIDE, SIDE), 255)]) / 255).ravel()
    thing.data.uv_layers.new(name="UVMap").data.foreach_set("uv", uvs.ravel())
    thing.data.materials.append(material := bpy.data.materials.new("Skin"))
    material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    for target in nodes["Principled BSDF"].inputs["Base Color"], nodes.new("ShaderNodeNormalMap").inputs["Color"]:
        (node := nodes.new("ShaderNodeTexImage")).image = image
        links.new(node.outputs["Color"], target)
    before = pixels_of(image)

    bpy.ops.scanmend.fill()
    assert [each.name for each in thing.data.materials] == ["Skin", "Skin_filled"]
    (new,) = (node.image for node in thing.data.materials[1].node_tree.nodes if node.type == "TEX_IMAGE")
    assert new != image and new.packed_file and (pixels_of(image) == before).all()
    assert (attribute(thing, "material_index") == (np.arange(len(thing.data.polygons)) >= len(quads))).all()
    assert np.allclose(attribute(thing, "UVMap")[: len(uvs)], uvs)
    triangles, added = seen(thing)[polygons(thing)[len(quads) :]], attribute(thing, "UVMap")[len(uvs) :]
    assert np.abs(colour_errors(triangles, added.reshape(-1, 3, 2), pixels_of(new))).mean() < 4

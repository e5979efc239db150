"""Objects to test on, and all that can be read from them."""

import bpy
import numpy as np
from support import noisy_torus

POINTS, QUADS = noisy_torus()
FIELDS = {"FLOAT_VECTOR": "vector", "FLOAT2": "vector", "FLOAT_COLOR": "color", "BYTE_COLOR": "color"}


def add_object(name, mesh):
    thing = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(thing)
    thing.select_set(True)
    bpy.context.view_layer.objects.active = thing
    return thing


def add_scan(name="Scan", points=POINTS, faces=QUADS):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points.tolist(), [], faces.tolist())
    return add_object(name, mesh)


def dress(thing):
    """Gives a mesh every kind of data that an artist would miss."""
    mesh, rng, points = thing.data, np.random.default_rng(2), coordinates(thing.data.vertices)
    mesh.uv_layers.new(name="UVMap").data.foreach_set("uv", rng.random(2 * len(mesh.loops)))
    mesh.color_attributes.new("Colour", "BYTE_COLOR", "CORNER").data.foreach_set(
        "color", rng.random(4 * len(mesh.loops))
    )
    mesh.attributes.new("confidence", "FLOAT", "POINT").data.foreach_set("value", rng.random(len(mesh.vertices)))
    mesh.attributes.new("crease_edge", "FLOAT", "EDGE").data.foreach_set("value", rng.random(len(mesh.edges)))
    for flag in "use_seam", "use_edge_sharp":
        mesh.edges.foreach_set(flag, rng.random(len(mesh.edges)) < 0.1)
    for name in "Stone", "Moss":
        material = bpy.data.materials.new(name)
        material.use_nodes = True
        material.node_tree.nodes.new("ShaderNodeTexImage").image = bpy.data.images.new(name, 4, 4)
        mesh.materials.append(material)
    mesh.polygons.foreach_set("material_index", rng.integers(0, 2, len(mesh.polygons)).tolist())
    group = thing.vertex_groups.new(name="Rough")
    group.add(np.flatnonzero(points[:, 0] > 0).tolist(), 1.0, "REPLACE")
    group.add(np.flatnonzero(points[:, 0] > 2).tolist(), 0.5, "REPLACE")
    thing.shape_key_add(name="Basis")
    swollen = thing.shape_key_add(name="Swollen")
    swollen.data.foreach_set("co", (points * 1.25).ravel())
    swollen.value = 0
    return thing


def coordinates(collection):
    return np.array([each.co for each in collection], np.float64)


def seen(thing):
    """The vertices as the viewport shows them."""
    return coordinates(thing.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices)


def attribute(thing, name):
    found = thing.data.attributes[name]
    return np.array([getattr(item, FIELDS.get(found.data_type, "value")) for item in found.data])


def polygons(thing):
    return [list(polygon.vertices) for polygon in thing.data.polygons]


def all_but_positions(thing):
    mesh = thing.data
    names = set(mesh.attributes.keys()) - {"position"}
    attributes = {name: attribute(thing, name).tolist() for name in names}
    return {
        **attributes,
        "polygons": polygons(thing),
        "edges": [(tuple(edge.vertices), edge.use_seam, edge.use_edge_sharp) for edge in mesh.edges],
        "textures": [(each.name, each.node_tree.nodes["Image Texture"].image.name) for each in mesh.materials],
        "weights": [[(each.group, each.weight) for each in vertex.groups] for vertex in mesh.vertices],
        "keys": [(key.name, key.value, key.relative_key.name) for key in mesh.shape_keys.key_blocks],
    }

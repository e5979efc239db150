"""A scene that Blender writes in any mesh format, and what Blender finds in a file afterwards."""

from dataclasses import dataclass

import bpy
import numpy as np
from scene import add_scan, coordinates
from support import COMMAND, is_closed, noisy_torus, succeed, torus_error

OPERATIONS = {"denoise": [], "fill": [], "upsample": ["--factor", 2], "simplify": ["--faces", 600], "clean": []}
PICTURE_SIZE = (8, 4)


def ramp(points):
    """UVs that can be told from a position, whatever an operation does to the faces."""
    return (points[:, :2] + 3) / 6


def make_scene(folder):
    """A noisy, holed scan under a turned and scaled parent. Its half at positive x is textured, and the other red."""
    bpy.ops.wm.read_homefile(use_empty=True)
    points, quads = noisy_torus(40, 0.15)
    scan = add_scan("Scan", points, quads[quads[:, 0] != 0])
    mesh = scan.data
    mesh.shade_smooth()
    mesh.uv_layers.new(name="st").data.foreach_set("uv", ramp(points)[[it.vertex_index for it in mesh.loops]].ravel())
    stone, paint = (bpy.data.materials.new(name) for name in ("Stone", "Paint"))
    for material in stone, paint:
        material.use_nodes = True
        mesh.materials.append(material)
    base_colour(paint).default_value = (0.8, 0.1, 0.1, 1)
    texture = stone.node_tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.new("stone", *PICTURE_SIZE)
    texture.image.filepath_raw, texture.image.file_format = str(folder / "stone.png"), "PNG"
    texture.image.save()
    stone.node_tree.links.new(texture.outputs["Color"], base_colour(stone))
    mesh.polygons.foreach_set("material_index", [face.center.x < 0 for face in mesh.polygons])
    scan.parent = bpy.data.objects.new("Stand", None)
    bpy.context.scene.collection.objects.link(scan.parent)
    scan.parent.location, scan.parent.rotation_euler, scan.parent.scale = (5, 1, 2), (0.3, 0.5, 1), (2, 2, 2)
    scan.location = (0, 0, 1)
    bpy.context.view_layer.update()
    return np.array(scan.matrix_world)


def base_colour(material):
    return next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED").inputs["Base Color"]


def write(path, **options):
    """Blender's export, at its defaults but for `options`."""
    operators = {".fbx": bpy.ops.export_scene.fbx, ".glb": bpy.ops.export_scene.gltf, ".obj": bpy.ops.wm.obj_export}
    assert operators.get(path.suffix, bpy.ops.wm.usd_export)(filepath=str(path), **options) == {"FINISHED"}
    return path


def read(path):
    bpy.ops.wm.read_homefile(use_empty=True)
    operators = {".fbx": bpy.ops.import_scene.fbx, ".glb": bpy.ops.import_scene.gltf, ".obj": bpy.ops.wm.obj_import}
    assert operators.get(path.suffix, bpy.ops.wm.usd_import)(filepath=str(path)) == {"FINISHED"}
    bpy.context.view_layer.update()


@dataclass
class Seen:
    """The scan as Blender has it, in the frame that it was made in."""

    parents: dict
    points: np.ndarray
    faces: list


def look_at(path, placing, was_3mf=False):
    """Checks that the scan stands where it did, with its materials, texture and UVs."""
    read(path)
    (scan,) = (thing for thing in bpy.context.scene.objects if thing.type == "MESH")
    mesh, matrix = scan.data, np.linalg.inv(placing) @ np.array(scan.matrix_world)
    points = coordinates(mesh.vertices) @ matrix[:3, :3].T + matrix[:3, 3]
    assert torus_error(points) < 0.06
    if was_3mf:
        # It has UVs only where it has a texture, and no name for that.
        next(material for material in mesh.materials if material.name.startswith("texture")).name = "Stone"
    uvs = np.array([corner.uv for corner in mesh.uv_layers[0].data])
    corners = points[[corner.vertex_index for corner in mesh.loops]]
    names = np.array([mesh.materials[face.material_index].name for face in mesh.polygons for _ in face.vertices])
    is_mapped = (names == "Stone") | (names == "Paint") & (not was_3mf)
    assert np.abs(uvs - ramp(corners))[is_mapped].mean() < 0.01
    assert set(names[corners[:, 0] > 0.8]) <= {"Stone", "Stone_filled"}
    assert set(names[corners[:, 0] < -0.8]) == {"Paint"}
    materials = {material.name: material for material in mesh.materials}
    assert np.allclose(base_colour(materials["Paint"]).default_value[:3], (0.8, 0.1, 0.1), atol=0.01)
    assert tuple(base_colour(materials["Stone"]).links[0].from_node.image.size) == PICTURE_SIZE
    assert "Stone_filled" not in materials or base_colour(materials["Stone_filled"]).links[0].from_node.image.size[0]
    _, welded = np.unique(points.round(5), axis=0, return_inverse=True)
    parents = {thing.name: thing.parent and thing.parent.name for thing in bpy.context.scene.objects}
    return Seen(parents, points, [welded[list(face.vertices)].tolist() for face in mesh.polygons])


def check_round_trips(folder, suffix, **options):
    """Sends Blender's file through every operation into another folder, and reads each result back."""
    placing = make_scene(folder)
    source = write(folder / f"scan{suffix}", **options)
    before = look_at(source, placing)
    assert before.parents["Scan"] == "Stand" and not is_closed(before.faces)
    for operation, flags in OPERATIONS.items():
        (folder / operation).mkdir()
        succeed(COMMAND, operation, source, "-o", folder / operation / source.name, *flags)
        after = look_at(folder / operation / source.name, placing)
        assert after.parents == before.parents
        did_its_work = {
            "denoise": torus_error(after.points) < 0.7 * torus_error(before.points),
            "fill": is_closed(after.faces),
            "simplify": len(after.faces) <= 600,
            "clean": is_closed(after.faces) and torus_error(after.points) < 0.7 * torus_error(before.points),
            "upsample": len(after.points) > 3 * len(before.points),
        }
        assert did_its_work[operation]


def check_conversion(folder, suffixes):
    """Blender writes the first format, and the command converts that to each of the others in turn."""
    placing = make_scene(folder)
    source = write(folder / f"scan{suffixes[0]}")
    for step, suffix in enumerate(suffixes[1:]):
        (folder / str(step)).mkdir()
        succeed(COMMAND, "convert", source, "-o", source := folder / str(step) / f"scan{suffix}")
        if suffix != ".3mf":
            look_at(source, placing, ".3mf" in suffixes[: step + 1])

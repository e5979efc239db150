"""What else an FBX holds survives: skins, shapes, animation, further UVs and colours."""

import base64

import bpy
import exchange
import numpy as np
import pytest
from scene import coordinates
from support import COMMAND, is_closed, succeed

# Z is up, and the model faces along x.
AXES = {"UpAxis": 2, "UpAxisSign": 1, "FrontAxis": 0, "FrontAxisSign": 1, "CoordAxis": 1, "CoordAxisSign": 1}


@pytest.fixture(autouse=True)
def empty_scene():
    """These tests need no add-on."""


def shade(points):
    return np.column_stack([(points + 3) / 6, np.ones(len(points))])


def rigged_scan(folder):
    """Every value that is added can be told from its vertex's position."""
    exchange.make_scene(folder)
    scan, stand = bpy.data.objects["Scan"], bpy.data.objects["Stand"]
    mesh, points = scan.data, coordinates(scan.data.vertices)
    corners = [corner.vertex_index for corner in mesh.loops]
    mesh.uv_layers.new(name="lightmap").data.foreach_set("uv", points[corners, 1:].ravel())
    mesh.color_attributes.new("Tint", "FLOAT_COLOR", "CORNER").data.foreach_set(
        "color_srgb", shade(points)[corners].ravel()
    )
    scan.shape_key_add(name="Basis")
    scan.shape_key_add(name="Swell").data.foreach_set("co", (points * [1, 1, 1.5]).ravel())
    bpy.ops.object.armature_add()
    scan.modifiers.new("Rig", "ARMATURE").object = bpy.context.object
    scan.vertex_groups.new(name="Bone").add(np.flatnonzero(points[:, 1] > 0).tolist(), 0.75, "REPLACE")
    scan["scanner"] = 'bench "B"'
    for frame in 1, 3:
        stand.location.x = frame
        stand.keyframe_insert("location", frame=frame)
    bpy.context.scene.frame_end = 3
    options = {"use_custom_props": True, "use_tspace": True, "mesh_smooth_type": "EDGE", "use_mesh_modifiers": False}
    return exchange.write(folder / "scan.fbx", path_mode="COPY", embed_textures=True, **options)


def records(path):
    from io_scene_fbx.parse_fbx import parse

    return parse(str(path))[0].elems


def as_text(record):
    """As Autodesk's programs print it: with no types, and whole numbers without a point."""

    def word(value, letter):
        if letter == "S":
            text = "::".join(reversed(value.decode().split("\0\1")))
            return '"{}"'.format(text.replace('"', "&quot;"))
        if letter in "RC":
            return f', "{base64.b64encode(value).decode()}"' if letter == "R" else "T"
        if letter.islower():
            value = np.array(value).view(np.int32).tolist() if record.id == b"KeyAttrDataFloat" else value
            return f"*{len(value)} {{\na: {','.join(word(number, 'D') for number in value)}\n}}"
        return repr(value + 0).removesuffix(".0")

    words = ", ".join(map(word, record.props, record.props_type.decode()))
    block = " {\n" + "".join(map(as_text, record.elems)) + "}" if record.elems or not record.props else ""
    return f"{record.id.decode()}: {words}{block}\n"


def values(record, path=()):
    """Each record's place, types and values."""
    place = (*path, record.id.decode())
    return [(place, record.props_type, record.props), *(it for child in record.elems for it in values(child, place))]


def contents(path):
    return [entry for record in records(path) for entry in values(record)]


def test_denoising_replaces_only_positions_and_directions(tmp_path):
    source = rigged_scan(tmp_path)
    succeed(COMMAND, "denoise", source, "-o", tmp_path / "result.fbx")
    pairs = zip(contents(source), contents(tmp_path / "result.fbx"), strict=True)
    changed = {old[0][-1] for old, new in pairs if old != new}
    assert (
        {"Vertices", "Normals", "Tangents"}
        <= changed
        <= {"Vertices", "Normals", "NormalsIndex", "Tangents", "Binormals"}
    )


def test_text_gets_the_types_that_blender_gives(tmp_path):
    source = rigged_scan(tmp_path)
    (tmp_path / "text.fbx").write_text("; FBX 7.4.0 project file\n" + "".join(map(as_text, records(source))))
    succeed(COMMAND, "convert", tmp_path / "text.fbx", "-o", tmp_path / "result.fbx")
    pairs = zip(contents(source), contents(tmp_path / "result.fbx"), strict=True)
    # Autodesk's programs write this flag as a letter.
    assert [(old, new) for old, new in pairs if old != new and old[0][-1] != "Shading"] == []


@pytest.mark.parametrize("operation", exchange.OPERATIONS)
def test_new_vertices_get_every_layer_weight_and_shape(tmp_path, operation):
    source = rigged_scan(tmp_path)
    (tmp_path / "stone.png").unlink()
    succeed(COMMAND, operation, source, "-o", tmp_path / "result.fbx", *exchange.OPERATIONS[operation])
    exchange.read(tmp_path / "result.fbx")
    scan = bpy.data.objects["Scan"]
    mesh, points = scan.data, coordinates(scan.data.vertices)
    corners = [corner.vertex_index for corner in mesh.loops]
    assert not mesh.validate() and (operation != "fill" or is_closed([face.vertices[:] for face in mesh.polygons]))
    assert np.abs([it.uv for it in mesh.uv_layers["lightmap"].data] - points[corners, 1:]).mean() < 0.05
    assert np.abs([it.color_srgb for it in mesh.color_attributes["Tint"].data] - shade(points)[corners]).mean() < 0.01
    assert np.abs(coordinates(mesh.shape_keys.key_blocks["Swell"].data) - points * [1, 1, 1.5]).mean() < 0.02
    weights = np.array([sum(group.weight for group in vertex.groups) for vertex in mesh.vertices])
    assert np.array_equal(weights[np.abs(points[:, 1]) > 0.6], 0.75 * (points[np.abs(points[:, 1]) > 0.6, 1] > 0))
    assert scan["scanner"] == 'bench "B"' and bpy.data.objects["Stand"].animation_data.action
    images = {it.name: exchange.base_colour(it).links[0].from_node.image for it in mesh.materials if it.name != "Paint"}
    assert tuple(images["Stone"].size) == exchange.PICTURE_SIZE and all(it.packed_file for it in images.values())
    assert ("Stone_filled" in images) == (operation in ("fill", "clean"))


def test_pivots_and_orders_place_a_mesh_as_in_blender(tmp_path):
    settings = {
        "Lcl Translation": "1,2,3",
        "Lcl Rotation": "20,30,40",
        "Lcl Scaling": "1,2,3",
        "PreRotation": "5,10,15",
        "PostRotation": "25,-10,35",
        "RotationOffset": "0.5,0,1",
        "RotationPivot": "2,1,0",
        "ScalingOffset": "0,1,0.5",
        "ScalingPivot": "1,1,4",
        "GeometricTranslation": "3,0,1",
        "GeometricRotation": "0,45,10",
    }
    lines = "".join(f'P: "{name}", "Vector3D", "Vector", "",{value}\n' for name, value in settings.items())
    (tmp_path / "a.fbx").write_text(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7400\n}\nGlobalSettings: {\nProperties70: {\n"
        + "".join(f'P: "{name}", "int", "Integer", "",{value}\n' for name, value in AXES.items())
        + 'P: "UnitScaleFactor", "double", "Number", "",10\n}\n}\nObjects: {\n'
        'Geometry: 2, "Geometry::", "Mesh" {\nVertices: *9 {\na: 0,0,0,4,0,1,0,5,2\n}\n'
        "PolygonVertexIndex: *3 {\na: 0,1,-3\n}\n}\n"
        f'Model: 1, "Model::part", "Mesh" {{\nProperties70: {{\n{lines}'
        'P: "RotationActive", "bool", "", "",1\nP: "RotationOrder", "enum", "", "",2\n}\n}\n}\n'
        'Connections: {\nC: "OO",1,0\nC: "OO",2,1\n}\n'
    )
    found = []
    succeed(COMMAND, "convert", tmp_path / "a.fbx", "-o", tmp_path / "b.glb")
    succeed(COMMAND, "convert", tmp_path / "a.fbx", "-o", tmp_path / "b.fbx")
    for name in "a.fbx", "b.fbx", "b.glb":
        bpy.ops.wm.read_homefile(use_empty=True)
        # Blender's newer importer reads text, and follows Autodesk's rules more closely.
        (bpy.ops.import_scene.gltf if name == "b.glb" else bpy.ops.wm.fbx_import)(filepath=str(tmp_path / name))
        bpy.context.view_layer.update()
        (part,) = (thing for thing in bpy.context.scene.objects if thing.type == "MESH")
        found.append([part.matrix_world @ vertex.co for vertex in part.data.vertices])
    assert np.allclose(found[1:], found[0], atol=1e-5)

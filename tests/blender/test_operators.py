"""The installed extension, in real Blender."""

import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from scanner_support import ball, errors, moire, view
from scene import POINTS, QUADS, add_object, add_scan, all_but_positions, coordinates, dress, seen
from support import SAMPLE, built, by_the_command, succeed, torus_error, torus_normals


def moved(thing):
    return (coordinates(thing.data.vertices) != POINTS).any(axis=1)


def test_blender_validates_the_zip():
    tool = Path(bpy.utils.system_resource("SCRIPTS")) / "addons_core/bl_pkg/cli/blender_ext.py"
    assert "Success" in succeed(sys.executable, tool, "validate", built("*blender*.zip")).stdout


@pytest.mark.parametrize("name", ["denoise", "restore"])
def test_the_error_falls_and_nothing_else_changes(name):
    thing = dress(add_scan())
    before = all_but_positions(thing)
    assert getattr(bpy.ops.scanmend, name)() == {"FINISHED"}
    assert torus_error(seen(thing)) < 0.3 * torus_error(POINTS)
    assert all_but_positions(thing) == before
    basis, swollen = (coordinates(key.data) for key in thing.data.shape_keys.key_blocks)
    assert (basis == coordinates(thing.data.vertices)).all()
    assert np.allclose(swollen - basis, 0.25 * POINTS, atol=1e-6)


def test_a_learned_dictionary_serves_the_local_method(tmp_path):
    thing, files = add_scan(), {"output": str(tmp_path / "own.safetensors"), "atlas": str(tmp_path / "own.png")}
    with pytest.raises(RuntimeError, match="Choose the Output"):
        bpy.ops.scanmend.learn()
    bpy.ops.scanmend.learn(**files, atoms=32)
    assert not moved(thing).any() and bpy.data.images.load(files["atlas"]).size[0] > 32
    bpy.ops.scanmend.denoise(method="local", dictionary=files["output"])
    assert torus_error(seen(thing)) < 0.6 * torus_error(POINTS)


def test_teaching_takes_a_board_or_scans_that_lie_on_the_active_model(tmp_path):
    output = str(tmp_path / "own.safetensors")
    scan, model = view(ball, moire, side=48), view(ball, side=52)
    thing = add_scan("Ball", *scan)
    with pytest.raises(RuntimeError, match="Ball: it is not a scan of one flat board"):
        bpy.ops.scanmend.teach(output=output)
    with pytest.raises(RuntimeError, match="then their clean model"):
        bpy.ops.scanmend.teach(output=output, sample="model")
    truth = add_scan("Model", model[0] - [0, 0, 16], model[1])
    with pytest.raises(RuntimeError, match=r"Ball: .*align them"):
        bpy.ops.scanmend.teach(output=output, sample="model")
    truth.location.z = 16
    bpy.ops.scanmend.teach(output=output, sample="model", steps=1)
    truth.select_set(False)
    bpy.ops.scanmend.denoise(dictionary=output)
    assert (errors(ball, seen(thing), scan[1]) < errors(ball, *scan)).all()


def test_the_redo_panel_reuses_the_analysis_until_the_mesh_or_another_setting_changes(extension):
    def redo(**settings):
        bpy.ops.ed.undo()
        bpy.ops.scanmend.denoise("EXEC_DEFAULT", True, **settings)
        (kept,) = extension.run.analyses.values()
        return kept.job

    import scanmend

    add_scan()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    first = redo(strength=1)
    assert redo(strength=0.4) is first
    assert np.allclose(seen(bpy.context.object), scanmend.denoise(POINTS, QUADS, strength=0.4), atol=1e-6)
    assert (hard := redo(surface="hard")) is not first
    bpy.ops.ed.undo_push()
    assert redo(surface="hard") is not hard


def test_blender_python_and_the_command_agree(tmp_path):
    import scanmend

    thing = add_scan()
    thing.location, thing.rotation_euler = (1e4, 0, 5), (0.3, 1, 2)
    bpy.ops.scanmend.denoise(strength=1.5)
    for expected in (
        scanmend.denoise(POINTS, QUADS, strength=1.5),
        by_the_command(tmp_path, POINTS, QUADS, "--strength", 1.5),
    ):
        assert np.abs(seen(thing) - expected).max() <= np.spacing(np.float32(2))


def test_every_selected_mesh_is_denoised_and_a_shared_one_only_once():
    idle, alone, first = add_scan("Idle"), add_scan("Alone"), add_scan("First")
    second = add_object("Second", first.data)
    add_object("Lamp", bpy.data.lights.new("Lamp", "POINT"))
    add_scan("Empty", POINTS[:0], QUADS[:0])
    idle.select_set(False)
    bpy.ops.scanmend.denoise(strength=0.5)
    assert moved(alone).all() and not moved(idle).any()
    assert second.data == first.data and (seen(first) == seen(alone)).all()


@pytest.mark.parametrize("scale", [(1, 1, 8), (-4, 0.25, 2)])
def test_a_scaled_object_is_denoised_as_it_is_seen(scale):
    import scanmend

    thing = add_scan(points=POINTS / np.abs(scale))
    thing.scale = scale
    bpy.ops.scanmend.denoise()
    assert np.allclose(seen(thing) * np.abs(scale), scanmend.denoise(POINTS, QUADS), atol=1e-5)


def test_a_vertex_group_scales_the_moves_and_the_attribute_records_them():
    free, held = add_scan("Free"), dress(add_scan("Held"))
    free.select_set(False)
    for _ in range(2):
        bpy.ops.scanmend.denoise(strength=0, store_displacement=True)
    bpy.ops.scanmend.denoise(vertex_group="Rough", store_displacement=True)
    free.select_set(True)
    held.select_set(False)
    bpy.ops.scanmend.denoise()
    weights = np.select([POINTS[:, 0] > 2, POINTS[:, 0] > 0], [0.5, 1])
    assert (moved(held) == (weights > 0)).all()
    assert np.allclose(seen(held) - POINTS, (seen(free) - POINTS) * weights[:, None], atol=1e-6)
    (stored,) = (each for each in held.data.attributes if each.name.startswith("scanmend"))
    assert np.allclose([each.value for each in stored.data], np.linalg.norm(seen(held) - POINTS, axis=1), atol=1e-6)


def test_edit_mode_moves_the_selection_and_is_still_on_afterwards():
    import bmesh

    untouched, thing = add_scan("Untouched"), dress(add_scan())
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    with pytest.raises(RuntimeError, match="no selected vertices"):
        bpy.ops.scanmend.denoise()
    editing = bmesh.from_edit_mesh(thing.data)
    for vertex in editing.verts:
        vertex.select = vertex.co.z > 0
    untouched.select_set(False)
    bpy.ops.scanmend.denoise()
    assert thing.mode == untouched.mode == "EDIT" and not untouched.select_get()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert (moved(thing) == (POINTS[:, 2] > 0)).all() and not moved(untouched).any()
    assert (seen(thing) == coordinates(thing.data.vertices)).all()


def test_custom_normals_lose_their_noise_only_where_vertices_moved():
    thing = dress(add_scan())
    mesh = thing.data
    mesh.shade_smooth()
    mesh.attributes.remove(mesh.attributes["sharp_edge"])
    rough = torus_normals(POINTS) + np.random.default_rng(0).normal(size=POINTS.shape) * 0.2
    mesh.normals_split_custom_set_from_vertices((rough / np.linalg.norm(rough, axis=1, keepdims=True)).tolist())
    before = np.array([each.vector for each in mesh.corner_normals])
    bpy.ops.scanmend.denoise(vertex_group="Rough")
    after, corners = np.array([each.vector for each in mesh.corner_normals]), POINTS[QUADS.ravel()]
    assert np.allclose(after[corners[:, 0] < -0.5], before[corners[:, 0] < -0.5], atol=2e-3)
    assert (
        np.median((after * torus_normals(corners)).sum(axis=1)[(corners[:, 0] > 0.5) & (corners[:, 0] < 1.7)]) > 0.998
    )
    assert not any(edge.use_edge_sharp for edge in mesh.edges)


def test_undo_brings_the_scan_back():
    add_scan()
    bpy.ops.ed.undo_push()
    bpy.ops.scanmend.denoise("INVOKE_DEFAULT", True)
    assert moved(bpy.data.objects["Scan"]).all()
    bpy.ops.ed.undo()
    assert not moved(bpy.data.objects["Scan"]).any()


def test_a_failure_names_its_cause_and_changes_no_object():
    assert not bpy.ops.scanmend.denoise.poll()
    broken, good = add_scan("Broken"), add_scan("Good")
    for keywords, words in (
        ({"vertex_group": "Absent"}, 'no vertex group "Absent"'),
        ({"dictionary": str(SAMPLE)}, "not a usable"),
    ):
        with pytest.raises(RuntimeError, match=words):
            bpy.ops.scanmend.denoise(**keywords)
    broken.data.vertices[3].co.x = float("nan")
    with pytest.raises(RuntimeError, match="Broken: vertex 3"):
        bpy.ops.scanmend.denoise()
    broken.select_set(False)
    good.scale.z = 0
    with pytest.raises(RuntimeError, match="Good is scaled to nothing"):
        bpy.ops.scanmend.denoise()
    assert not moved(good).any()


def test_a_linked_mesh_is_refused(tmp_path):
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {add_scan().data})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.meshes = ["Scan"]
    add_object("Scan", linked.meshes[0])
    with pytest.raises(RuntimeError, match="linked from another file"):
        bpy.ops.scanmend.denoise()


def test_a_type_of_attribute_that_cannot_be_carried_is_refused_before_the_work(extension, monkeypatch):
    """Blender 4.5 has no FLOAT4, so a type that it has stands in for one that is newer than scanmend."""
    assert extension.attributes.LAYOUTS["FLOAT4"][:3] == ("vector", np.float32, 4)
    monkeypatch.delitem(extension.attributes.LAYOUTS, "QUATERNION")
    add_scan().data.attributes.new("turn", "QUATERNION", "POINT")
    with pytest.raises(RuntimeError, match='"turn", whose type QUATERNION'):
        bpy.ops.scanmend.reconstruct()
    assert len(bpy.data.objects) == 1 and bpy.ops.scanmend.denoise() == {"FINISHED"}


def test_file_properties_take_paths_from_the_scene_s_folder():
    for operator, name in ("denoise", "dictionary"), ("learn", "output"), ("learn", "atlas"):
        assert getattr(bpy.ops.scanmend, operator).get_rna_type().properties[name].is_path_supports_blend_relative

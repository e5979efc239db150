"""The modal run and the panels. Headless Blender sends no events and draws nothing, so these tests do."""

import re
import time
from types import SimpleNamespace
from unittest.mock import Mock

import bpy
import numpy as np
import pytest
from scene import POINTS, add_scan, seen
from support import noisy_torus, punched_torus, torus_error

NAMES = ["clean", "denoise", "repair", "fill", "restore", "simplify", "upsample", "reconstruct", "teach", "learn"]


def properties(name):
    return set(getattr(bpy.ops.scanmend, name).get_rna_type().properties.keys()) - {"rna_type"}


class Context:
    """Blender's context, with a window manager and a status bar that record their calls."""

    def __init__(self):
        self.window_manager, self.workspace = Mock(), Mock()

    def __getattr__(self, name):
        return getattr(bpy.context, name)


@pytest.fixture
def invoke(extension):
    def start():
        import scanmend

        fields = {"operation": scanmend.describe("denoise"), "bl_label": "Denoise", "report": Mock()}
        defaults = bpy.context.window_manager.operator_properties_last("scanmend.denoise")
        fields |= {name: getattr(defaults, name) for name in properties("denoise")}
        operator, context = type("Operator", (extension.operator.RunsOperation,), fields)(), Context()
        assert operator.invoke(context, None) == {"RUNNING_MODAL"}
        context.window_manager.modal_handler_add.assert_called_once_with(operator)
        return operator, context

    return start


def send(operator, context, kind):
    return operator.modal(context, SimpleNamespace(type=kind))


def tick_to_the_end(operator, context):
    while (state := send(operator, context, "TIMER")) == {"PASS_THROUGH"}:
        time.sleep(0.01)
    context.window_manager.event_timer_remove.assert_called_once()
    context.workspace.status_text_set.assert_called_with(None)
    return state


def test_a_modal_run_shows_progress_and_finishes_every_object(invoke):
    things = [add_scan("First"), add_scan("Second")]
    operator, context = invoke()
    assert tick_to_the_end(operator, context) == {"FINISHED"}
    assert "Esc cancels" in context.workspace.status_text_set.call_args_list[0].args[0]
    assert all(torus_error(seen(thing)) < 0.3 * torus_error(POINTS) for thing in things)


def test_the_view_moves_edits_wait_and_esc_cancels(invoke):
    points, quads = noisy_torus(500)
    thing = add_scan("Large", points, quads)
    operator, context = invoke()
    states = [send(operator, context, kind) for kind in ("MIDDLEMOUSE", "X", "ESC")]
    assert states == [{"PASS_THROUGH"}, {"RUNNING_MODAL"}, {"CANCELLED"}]
    context.window_manager.event_timer_remove.assert_called_once()
    assert (seen(thing) == points).all()


def test_a_mesh_that_changed_during_the_run_is_not_overwritten(invoke):
    thing = add_scan()
    operator, context = invoke()
    thing.data.vertices[0].co.z = 9
    assert tick_to_the_end(operator, context) == {"CANCELLED"}
    assert "changed during the run" in operator.report.call_args.args[1]
    assert (seen(thing)[1:] == POINTS[1:]).all()


class Layout:
    """Records what is drawn, and refuses what Blender's own would. What a folded part holds is in `folded`."""

    def __init__(self):
        self.properties, self.buttons, self.labels, self.folded = [], [], [], None

    def row(self, align=False):
        return self

    box = column = separator = row

    def panel(self, name, default_closed):
        self.folded = Layout()
        return Layout(), self.folded

    def label(self, text, icon="NONE"):
        assert icon in bpy.types.UILayout.bl_rna.functions["label"].parameters["icon"].enum_items
        self.labels.append(text)

    def prop(self, owner, path, text=None, slider=False):
        owner.path_resolve(path, False)
        self.properties.append(text or path)

    def prop_search(self, owner, path, among, collection, text=None):
        among.path_resolve(collection, False)
        self.prop(owner, path, text)

    def operator(self, name, text="", icon="NONE", depress=False):
        group, operator = name.split(".")
        getattr(getattr(bpy.ops, group), operator).get_rna_type()
        Layout().label(text, icon)
        self.buttons.append((name, given := SimpleNamespace()))
        return given

    def operator_menu_enum(self, name, choice):
        self.operator(name)


def drawn(name):
    panel = SimpleNamespace(layout=Layout())
    getattr(bpy.types, f"SCANMEND_PT_{name}").draw(panel, bpy.context)
    return panel.layout


def drawn_and_folded(name):
    layout = drawn(name)
    return set(layout.properties), set(layout.folded.properties)


def panels_in_sight(extension):
    return [each.bl_label for each in extension.PANELS if each.poll(bpy.context) and not each.bl_parent_id]


@pytest.mark.parametrize("name", NAMES)
def test_a_panel_has_its_button_then_few_settings_in_plain_words_and_folds_the_rest_away(name):
    import scanmend

    add_scan()
    (shown, folded), parameters = drawn_and_folded(name), scanmend.describe(name).parameters
    idle = {each.name for each in parameters if not each.applies("mesh")}
    assert drawn(name).buttons[0][0] == f"scanmend.{name}" and len(shown) <= 6
    assert shown | folded == properties(name) - idle - {"live"} and "intrinsics" not in properties(name)
    assert not shown & {"method", *(each.name for each in parameters if each.section == "method")}
    declared = getattr(bpy.ops.scanmend, name).get_rna_type().properties
    assert not any(re.search("Epsilon|Lambda|^.:", each.description) for each in declared)
    assert all(
        declared[each.name].unit == "LENGTH" for each in parameters if each.kind == "length" and each.name in declared
    )


def test_the_panels_follow_the_method_and_the_kind_of_object_but_keep_what_is_set_in_sight(extension):
    thing, settings = add_scan(), bpy.context.window_manager.operator_properties_last("scanmend.denoise")
    labels = panels_in_sight(extension)
    assert labels[:3] == ["Clean", "Check", "Denoise"] and labels[-1] == "Advanced" and "Reconstruct" not in labels
    assert bpy.types.SCANMEND_PT_learn.bl_parent_id == "SCANMEND_PT_advanced"
    try:
        settings.method = "trained"
        assert "atoms" not in drawn_and_folded("denoise")[1]
        settings.method = "global"
        assert "view" in drawn_and_folded("denoise")[1] and "quality" not in drawn_and_folded("denoise")[0]
        settings.method, settings.atoms = "auto", 9
        thing.data = bpy.data.meshes.new("Points")
        thing.data.from_pydata(POINTS, [], [])
        shown, folded = drawn_and_folded("denoise")
        assert {"atoms", "quality"} <= folded and "remove_outliers" in shown
        assert not (shown | folded) & {"surface", "method", "rounds"}
        assert "Reconstruct" in panels_in_sight(extension) and "Fill Holes" not in panels_in_sight(extension)
    finally:
        settings.method, settings.atoms = "auto", 0


def test_the_panel_offers_the_modifier_first_then_shows_its_slider_and_when_it_is_stale():
    thing = add_scan()
    assert [vars(given) for _, given in drawn("denoise").buttons] == [{"live": True}, {}]
    bpy.ops.scanmend.denoise(live=True)
    seen(thing)
    assert {"Strength", "Mask"} < set(drawn("denoise").properties) and "Stale" not in str(drawn("denoise").labels)
    thing.data.vertices.add(1)
    thing.data.edges[0].vertices = 0, len(POINTS)
    thing.data.update()
    seen(thing)
    assert "Stale" in str(drawn("denoise").labels)


def test_the_panel_lists_what_check_found_and_gives_the_heat_map_s_scale_in_scene_units():
    thing = add_scan("Scan", *punched_torus(0.2))
    assert not drawn("check").labels
    bpy.ops.scanmend.check()
    assert {"Holes: 2", "Debris: 0", "Not watertight"} < set(drawn("check").labels)
    assert [vars(given) for name, given in drawn("check").buttons if "select" in name] == [{"kind": "holes"}]
    bpy.ops.scanmend.denoise()
    bpy.ops.scanmend.heat_map()
    bpy.context.scene.unit_settings.scale_length = 0.01
    number, unit = re.search(r"moved ([\d.]+) (\S+)", " ".join(drawn("check").labels)).groups()
    moved = np.percentile(np.linalg.norm(seen(thing) - punched_torus(0.2)[0], axis=1), 99)
    assert float(number) * {"mm": 1e-3, "µm": 1e-6}[unit] == pytest.approx(moved * 0.01, rel=0.02)


def test_the_menus_of_all_modes_lead_to_every_operator(extension):
    menu = SimpleNamespace(layout=Layout())
    bpy.types.SCANMEND_MT_operations.draw(menu, bpy.context)
    assert {name for name, _ in menu.layout.buttons} > {f"scanmend.{name}" for name in (*NAMES, "check")}
    for host in "object", "edit_mesh", "paint_weight", "sculpt":
        assert extension.draw_menu_entry in getattr(bpy.types, f"VIEW3D_MT_{host}").draw._draw_funcs


def test_the_extension_can_be_switched_off_and_on(extension):
    bpy.ops.preferences.addon_disable(module=extension.__name__)
    assert not hasattr(bpy.types, "SCANMEND_PT_denoise")
    bpy.ops.preferences.addon_enable(module=extension.__name__)
    add_scan()
    assert bpy.ops.scanmend.denoise() == {"FINISHED"}

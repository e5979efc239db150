"""The modal run and the panels. Headless Blender sends no events and draws nothing, so these tests do."""

import time
from types import SimpleNamespace
from unittest.mock import Mock

import bpy
import pytest
from scene import POINTS, add_scan, seen
from support import noisy_torus, torus_error

NAMES = ["denoise", "fill", "restore", "upsample", "reconstruct", "learn"]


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


def drawn_and_folded(name):
    panel, folded = SimpleNamespace(layout=Mock()), Mock()
    panel.layout.panel.return_value = Mock(), folded
    getattr(bpy.types, f"SCANMEND_PT_{name}").draw(panel, bpy.context)
    panel.layout.operator.assert_called_with(f"scanmend.{name}")
    calls = (each.method_calls for each in (panel.layout, folded))
    return [{call.args[1] for call in each if call[0] in ("prop", "prop_search")} for each in calls]


@pytest.mark.parametrize("name", NAMES)
def test_a_panel_draws_what_applies_to_a_mesh_and_folds_the_method_s_away(name):
    import scanmend

    add_scan()
    drawn, folded = drawn_and_folded(name)
    idle = {"remove_outliers", "normals", "view"} if name in ("denoise", "restore") else set()
    assert drawn | folded == properties(name) - idle and "intrinsics" not in properties(name)
    assert folded == (drawn | folded) & {p.name for p in scanmend.describe(name).parameters if p.section == "method"}


def test_a_panel_follows_the_method_and_the_kind_of_object_but_keeps_what_is_set_in_sight():
    thing, settings = add_scan(), bpy.context.window_manager.operator_properties_last("scanmend.denoise")
    try:
        settings.method = "trained"
        assert drawn_and_folded("denoise")[1] == set()
        settings.method = "global"
        assert "view" in drawn_and_folded("denoise")[1] and "quality" not in drawn_and_folded("denoise")[0]
        settings.method, settings.atoms = "auto", 9
        thing.data = bpy.data.meshes.new("Points")
        thing.data.from_pydata(POINTS, [], [])
        drawn, folded = drawn_and_folded("denoise")
        assert folded == {"atoms"} and "remove_outliers" in drawn and not drawn & {"quality", "method", "stripes"}
    finally:
        settings.method, settings.atoms = "auto", 0


def test_the_menus_lead_to_every_operator(extension):
    menu = SimpleNamespace(layout=Mock())
    bpy.types.SCANMEND_MT_operations.draw(menu, bpy.context)
    assert [call.args[0] for call in menu.layout.operator.call_args_list] == [f"scanmend.{name}" for name in NAMES]
    for host in bpy.types.VIEW3D_MT_object, bpy.types.VIEW3D_MT_edit_mesh:
        assert extension.draw_menu_entry in host.draw._draw_funcs


def test_the_extension_can_be_switched_off_and_on(extension):
    bpy.ops.preferences.addon_disable(module=extension.__name__)
    assert not hasattr(bpy.types, "SCANMEND_PT_denoise")
    bpy.ops.preferences.addon_enable(module=extension.__name__)
    add_scan()
    assert bpy.ops.scanmend.denoise() == {"FINISHED"}

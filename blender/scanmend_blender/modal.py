"""A thin shell round a `Run`, blocking or modal."""

from __future__ import annotations

from typing import Any

import scanmend

from .modes import objects_at_hand
from .target import Refusal

TIMER_SECONDS = 0.1
# While a run is under way the view may move, but nothing may edit the meshes.
NAVIGATION = ("MOUSEMOVE", "INBETWEEN_MOUSEMOVE", "MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF_MOTION", "TIMER")


class RunsJobs:
    """Mixed into an operator, which has `start(context) -> Run`."""

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("Select a mesh or a point cloud, in Object, Edit, Weight Paint or Sculpt Mode")
        return bool(objects_at_hand(context))

    def execute(self: Any, context: Any) -> set[Any]:
        return self.finish(context) if self.begin(context) else {"CANCELLED"}

    def invoke(self: Any, context: Any, event: Any) -> set[Any]:
        if not self.begin(context):
            return {"CANCELLED"}
        self.timer = context.window_manager.event_timer_add(TIMER_SECONDS, window=context.window)
        context.window_manager.progress_begin(0, 100)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self: Any, context: Any, event: Any) -> set[Any]:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, f"{self.bl_label} was cancelled, and nothing changed")
            return {"CANCELLED"}
        try:
            has_ended = self.run.poll()
        except (Refusal, scanmend.Error) as fault:
            self.hide_progress(context)
            self.report({"ERROR"}, str(fault))
            return {"CANCELLED"}
        if has_ended:
            self.hide_progress(context)
            return self.finish(context)  # type: ignore[no-any-return]
        percent = round(100 * self.run.progress)
        context.window_manager.progress_update(percent)
        context.workspace.status_text_set(f"{self.bl_label}: {percent}%. Esc cancels")
        return {"PASS_THROUGH"} if event.type.startswith(NAVIGATION) else {"RUNNING_MODAL"}

    def cancel(self: Any, context: Any) -> None:
        """Blender calls this too, when the window closes or another file is loaded."""
        self.run.cancel()
        self.hide_progress(context)

    def hide_progress(self: Any, context: Any) -> None:
        context.window_manager.event_timer_remove(self.timer)
        context.window_manager.progress_end()
        if context.workspace:
            context.workspace.status_text_set(None)

    def begin(self: Any, context: Any) -> bool:
        try:
            self.run = self.start(context)
        except (Refusal, scanmend.Error) as fault:
            self.report({"ERROR"}, str(fault))
            return False
        return True

    def finish(self: Any, context: Any) -> set[Any]:
        try:
            lines = self.run.finish(context)
        except (Refusal, scanmend.Error) as fault:
            self.report({"ERROR"}, str(fault))
            return {"CANCELLED"}
        for line in lines:
            self.report({"INFO"}, line)
        for line in self.run.warnings:
            self.report({"WARNING"}, line)
        for area in context.screen.areas if context.screen else ():
            area.tag_redraw()  # the sidebar shows what was found
        return {"FINISHED"}

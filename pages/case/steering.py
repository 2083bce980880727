"""What the viewer's events do to the view."""

from segsight.case.result import StructureScores

from ..viewer.components import ViewerEvent
from ..widgets import focus
from ..widgets.focus import ListRow
from ..widgets.selection import Selection, naming
from .scene import unmatched_objects


def steer(selection: Selection, event: ViewerEvent) -> None:
    if "window" in event:
        _place_the_figure(event)
    elif "structure" in event:
        _choose_structure(selection, event)
    elif "step" in event:
        _step_through_failures(selection.scored, int(event["step"]))


def _place_the_figure(event: ViewerEvent) -> None:
    window = ",".join(f"{end:g}" for end in event["window"])
    focus.visit(event["voxel"], figure=event["plane"], window=window)


def _choose_structure(selection: Selection, event: ViewerEvent) -> None:
    for scored in selection.result.by_method(selection.scored.method):
        if str(scored.structure.label) == event["structure"]:
            focus.visit(event["voxel"], row=None, **naming(scored))
            return


def _step_through_failures(scored: StructureScores, step: int) -> None:
    """Round and round. With none chosen yet, a step forwards goes to the first, and one backwards to the last."""
    list_name = "region"
    voxels = [failure.index for failure in scored.failures]
    if unmatched := unmatched_objects(scored):
        list_name = "lesion"
        voxels = [lesion.voxel for lesion in unmatched]
    if not voxels:
        return
    chosen = focus.current().chosen_row(list_name)
    row = min(step, 0) if chosen is None else chosen + step
    row %= len(voxels)
    focus.visit(voxels[row], ListRow(list_name, row))

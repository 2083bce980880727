"""The layers and overlays that show a segmentation's errors, alike for cases, registrations and lessons."""

from collections.abc import Callable, Sequence
from typing import Unpack

import numpy as np

from ..case.result import StructureScores
from ..masks.structure import Structure
from ..plots import style
from ..surfaces import marks
from ..surfaces.distances import Field, with_slack
from . import payloads
from .payloads import Part
from .scene import colour_bar, contour_layers, mask_layer, overlay
from .sources import Source, digest
from .types import Layer, Look, MaskKind, Overlay

SURFACE, SIGNED, OVERLAP, COMPONENTS, PLAIN = "Surface error", "Signed", "Overlap", "Components", "None"
Chosen = Callable[[], Sequence[StructureScores]]
Least = Callable[[StructureScores], float]


def _beyond(percentile: float) -> str:
    return f"Beyond {percentile:g}%"


def error_overlays(unit: str, percentile: float, span: tuple[float, float], *, is_fixed: bool) -> dict[str, Overlay]:
    """Unless the ``span`` is fixed, a colour bar grows to the largest value that is shown."""
    unsigned = colour_bar("error", f"Surface error ({unit})", span, grows=not is_fixed)
    signed = unsigned | {"label": f"Too small, too large ({unit})", "negative": style.colour_stops("too small")}
    filled = colour_bar("hot", f"Distance to the other mask ({unit})", (0, span[1]), grows=not is_fixed)
    kinds = [(style.SHARED, "True positive"), (style.PREDICTION, "False positive"), (style.REFERENCE, "False negative")]
    found = [
        overlay(SURFACE, bar=unsigned, dim=True),
        overlay(SIGNED, bar=signed, dim=True),
        overlay(_beyond(percentile), bar=unsigned, dim=True),
        overlay(OVERLAP, keys=kinds),
        overlay(COMPONENTS, bar=filled, dim=True),
        overlay(PLAIN),
    ]
    return {one["name"]: one for one in found}


def _part(field: Field, opacity: float = 1) -> Part:
    return Part(field.mask, field.values, opacity=opacity)


def _beyond_tolerance(scored: StructureScores) -> float:
    return marks.least_coloured(scored.tolerance)


def _in_the_tail(percentile: float) -> Least:
    def least(scored: StructureScores) -> float:
        surfaces = scored.comparison.surfaces
        return surfaces.percentile(percentile) if surfaces.measurable else 0

    return least


def _coloured(least: Least) -> Callable[[StructureScores], list[Part]]:
    def parts(scored: StructureScores) -> list[Part]:
        loud, faint = marks.coloured_errors(scored.comparison.surfaces, least(scored))
        return [_part(faint, style.FAINT), _part(loud)]

    return parts


def _layer(
    kind: MaskKind,
    identity: object,
    chosen: Chosen,
    parts: Callable[[StructureScores], list[Part]],
    **look: Unpack[Look],
) -> Layer:
    return mask_layer(kind, identity, lambda: [part for one in chosen() for part in parts(one)], **look)


def _outlined(structure: Structure, side: int) -> list[Part]:
    """Objects that touch each have their own outline."""
    if structure.objects:
        return [Part(mask, name=str(label)) for label, mask in structure.objects[side].items()]
    return [Part((structure.reference, structure.prediction)[side])]


def _tolerances(chosen: Chosen) -> list[float]:
    return [scored.tolerance for scored in chosen()]


def error_layers(
    identity: object, chosen: Chosen, percentile: float, *, tinted: bool, **look: Unpack[Look]
) -> list[Layer]:
    """Every overlay's layers for some structures, then their contours. Nothing is computed until it is shown.

    Where there is no scan to give them a body, the masks are ``tinted``.
    """

    def layer(
        kind: MaskKind, name: object, parts: Callable[[StructureScores], list[Part]], **more: Unpack[Look]
    ) -> Layer:
        return _layer(kind, (identity, name), chosen, parts, **(more | look))

    def shared(scored: StructureScores) -> list[Part]:
        return [Part(scored.structure.reference & scored.structure.prediction)]

    def extra(scored: StructureScores) -> list[Part]:
        return [Part(scored.structure.prediction - scored.structure.reference)]

    def lacking(scored: StructureScores) -> list[Part]:
        return [Part(scored.structure.reference - scored.structure.prediction)]

    def components(scored: StructureScores) -> list[Part]:
        both = shared(scored)[0].mask
        return [Part(both, np.zeros(both.size)), *map(_part, scored.comparison.components)]

    beyond = _beyond(percentile)
    contours = contour_layers(
        identity,
        lambda: [part for one in chosen() for part in _outlined(one.structure, 0)],
        lambda: [part for one in chosen() for part in _outlined(one.structure, 1)],
        **look,
    )
    tint: Look = {"width": 0, "opacity": style.TINT, "overlays": [SURFACE, SIGNED, beyond, PLAIN]}
    return [
        *(line | tint for line in contours[-2:] if tinted),
        layer("glow", _tolerances(chosen), _coloured(_beyond_tolerance), overlays=[SURFACE, SIGNED]),
        layer("glow", beyond, _coloured(_in_the_tail(percentile)), overlays=[beyond]),
        layer("field", "components", components, overlays=[COMPONENTS], reads="Distance"),
        layer("fill", "both", shared, overlays=[OVERLAP], colour=style.SHARED, opacity=0.5),
        layer("fill", "extra", extra, overlays=[OVERLAP], colour=style.PREDICTION, opacity=0.75),
        layer("fill", "lacking", lacking, overlays=[OVERLAP], colour=style.REFERENCE, opacity=0.75),
        *contours,
        layer("hidden", "surface", lambda one: [_part(one.comparison.surfaces.error_field())], reads="Error"),
    ]


def partner_layer(identity: object, chosen: Chosen, percentile: float, **look: Unpack[Look]) -> Layer:
    def parts(scored: StructureScores) -> list[Part]:
        return [_part(marks.partners(scored.comparison.surfaces))]

    overlays = [SURFACE, SIGNED, _beyond(percentile), OVERLAP, COMPONENTS]
    return _layer("partners", (identity, "partners"), chosen, parts, **look) | {"overlays": overlays}


def lit_range(ends: Sequence[float]) -> list[float]:
    return [with_slack(max(end, -1)) for end in ends]


def whole_layers(
    identity: object, chosen: Chosen, percentile: float, lit: tuple[float, float] | None, **look: Unpack[Look]
) -> list[Layer]:
    """One structure as a whole: the errors that the contact sheet lists, and its surfaces under each overlay."""
    scored = chosen()[0]
    origin = look.get("origin", (0, 0, 0))
    source = Source(digest((identity, "meshes", origin)), lambda query: payloads.meshes(chosen()[0].comparison, origin))
    plain = Layer(kind="mesh", source=source, **look)
    if lit:
        plain["litRange"] = lit_range(lit)

    def coloured(least: Least, *overlays: str) -> Layer:
        return plain | {"above": with_slack(max(least(scored), -1)), "overlays": overlays}

    return [
        _layer("errors", (identity, _tolerances(chosen)), chosen, _coloured(_beyond_tolerance), **look),
        coloured(_beyond_tolerance, SURFACE, SIGNED),
        coloured(_in_the_tail(percentile), _beyond(percentile)),
        plain,
    ]


def name_layers(
    identity: object, chosen: Chosen, sides: tuple[str, str] = ("Reference", "Prediction"), **look: Unpack[Look]
) -> list[Layer]:
    """For the read-out: every label that the files hold, whichever structures are scored."""

    def names(side: str) -> Callable[[], list[Part]]:
        def parts() -> list[Part]:
            labels = chosen()[0].aligned.labels
            if labels and labels[0].objects:
                return _outlined(labels[0], side == "prediction")
            return [Part(getattr(one, side), name=one.title) for one in labels]

        return parts

    return [
        mask_layer("hidden", (identity, "names", side), names(side), **(look | {"reads": reads}))
        for side, reads in zip(("reference", "prediction"), sides, strict=True)
    ]


def choice_layer(identity: object, chosen: Chosen, **look: Unpack[Look]) -> Layer:
    """The structures that a click can choose, the smallest first."""

    def parts() -> list[Part]:
        structures = [scored.structure for scored in chosen()]
        found = [Part(one.reference | one.prediction, name=one.title, key=str(one.label)) for one in structures]
        return sorted(found, key=lambda part: part.mask.size)

    return mask_layer("structures", (identity, "structures"), parts, **look)


def lit_layer(identity: object, chosen: Chosen, lit: tuple[float, float], **look: Unpack[Look]) -> Layer:
    """The surface points whose distance lies in a range."""

    def parts() -> list[Part]:
        return [Part(one.comparison.surfaces.error_field(*lit).mask) for one in chosen()]

    words = f"{max(lit[0], 0):.3g} to {lit[1]:.3g}"
    return mask_layer(
        "fill", (identity, lit), parts, **(look | {"colour": style.HIGHLIGHT, "opacity": 1, "key": words})
    )

"""What a page shows of a study, and how an address says that."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from immutabledict import immutabledict

# The options that can be set on a study's pages. Each changes its numbers, on all of them.
CHANGES = (
    "convention",
    "tolerance",
    "lesion_rule",
    "by_method",
    "postprocess",
    "cases",
    "landmark_space",
    "reverse_landmarks",
)
_CHOSEN = ("method", "structure", "name")
SUBJECT = ("study", "case", *_CHOSEN, *CHANGES)
_FIELDS = ("page", "study", "case", *_CHOSEN)  # Those of a view that hold one text each.
# These point into one structure's errors, so they lapse when anything else is shown.
_FOCUS = ("place", "row", "brush", "listed", "window")
_NOTHING: Mapping[str, str] = immutabledict()
Name = TypeVar("Name")


@dataclass(frozen=True)
class View:
    """``study`` is a key, and ``case`` names one of a cohort's. ``structure`` is a label, and ``name`` its name.

    ``changes`` are the options that differ from the study's. ``settings`` are each page's other choices, such as its
    tab, overlay, brush, place or lesson. All are text, and only what the user chose is there.
    """

    page: str
    study: str = ""
    case: str = ""
    method: str = ""
    structure: str = ""
    name: str = ""
    changes: Mapping[str, str] = _NOTHING
    settings: Mapping[tuple[str, str], str] = immutabledict()

    def get(self, name: str) -> str | None:
        if name in CHANGES:
            return self.changes.get(name)
        if name in SUBJECT:
            return getattr(self, name) or None
        return self.settings.get((self.page, name))

    def but(self, **values: str | None) -> "View":
        """This view with other choices. None takes a choice back."""
        named = {name: values.pop(name) or "" for name in _FIELDS if name in values}
        changes = {name: values.pop(name) for name in CHANGES if name in values}
        view = replace(self, **named, changes=_without_none({**self.changes, **changes}))  # type: ignore[arg-type]

        has_moved = replace(view, page=self.page) != self
        settings: dict[tuple[str, str], str | None] = {}
        for (page, name), value in self.settings.items():
            if not (has_moved and name in _FOCUS):
                settings[page, name] = value
        settings |= {(view.page, name): value for name, value in values.items()}
        return replace(view, settings=_without_none(settings))

    def at(self, address: Mapping[str, str]) -> "View":
        """As an address of this page says. What it could say and does not is taken back, and the rest stays."""
        could_say = [*CHANGES, *(name for page, name in self.settings if page == self.page)]
        if self.page != "cohort":
            could_say += _CHOSEN
        given: dict[str, str | None] = dict.fromkeys(could_say)
        given |= {name: value for name, value in address.items() if name not in ("case", "pair", "page", "self")}
        study, case = named_in(address)
        given["study"] = study
        if "study" not in address:
            given["case"] = case
        return self.but(**given)

    def address(self) -> dict[str, str]:
        """The query that leads to this view on its page."""
        if self.page == "cohort":
            subject = {"study": self.study}
        else:
            case = f"{self.study}/{self.case}" if self.case else self.study
            subject = {"case": case, **{name: getattr(self, name) for name in _CHOSEN}}
        settings = {name: value for (page, name), value in self.settings.items() if page == self.page}
        return {name: value for name, value in subject.items() if value} | dict(self.changes) | settings


def named_in(address: Mapping[str, str]) -> tuple[str, str]:
    """The study's key and the case. A registration's case may be called its pair."""
    study, _, case = (address.get("study") or address.get("case") or address.get("pair") or "").partition("/")
    return study, case


def _without_none(values: Mapping[Name, str | None]) -> Mapping[Name, str]:
    return immutabledict({key: value for key, value in values.items() if value is not None})

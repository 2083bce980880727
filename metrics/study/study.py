"""A study: all that the library, the command or the dashboard was given. Nothing else travels between them."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from immutabledict import immutabledict

from ..errors import InputError, Message, MessageKind, kind_of, listed
from ..io import files
from ..io.contents import Fingerprint, digest, fingerprint
from ..io.decoding.reading import Reading, reading_notes
from ..io.read import Source
from ..options import Protocol
from .roles import raters_in
from .tasks import Task

PREDICTED = "predicted"
NO_FILES = "An evaluator keeps only scores, so its cases cannot be looked at."
DIGEST_LENGTH = 32
_MOST_NAMED = 50  # Cases in one note.

# By role: paths or, for one case in the library, objects in memory.
Files = Mapping[str, Source]


@dataclass(frozen=True)
class Inputs:
    """Those that all methods share, and each method's."""

    shared: Files = field(default_factory=dict)
    methods: Mapping[str, Files] = field(default_factory=dict)

    def __post_init__(self) -> None:
        methods = {method: immutabledict(given) for method, given in self.methods.items()}
        object.__setattr__(self, "shared", immutabledict(self.shared))
        object.__setattr__(self, "methods", immutabledict(methods))

    @property
    def paths(self) -> list[Any]:
        return [*self.shared.values(), *(path for given in self.methods.values() for path in given.values())]


@dataclass(frozen=True)
class CaseFiles(Inputs):
    """One case. A method that has no prediction for it has no files. ``frame`` is its time point in its files.

    ``readings`` are its study's, by source. A source that has none is decided from this case alone.
    """

    name: str = field(kw_only=True)
    attributes: Mapping[str, str] = field(default_factory=dict)
    frame: int | None = None
    readings: Mapping[str, Reading] = immutabledict()

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "attributes", immutabledict(self.attributes))

    @property
    def series(self) -> str:
        """The name that it shares with the other time points of its files, or else its own."""
        return self.name if self.frame is None else self.attributes["series"]

    @property
    def is_predicted(self) -> bool:
        return any(self.methods.values())

    @property
    def label_paths(self) -> list[Any]:
        """Without the scan, unless that is in one file with the reference."""
        image = self.shared.get("image")
        reference = self.shared.get("reference")
        return [path for path in self.paths if path != image or path == reference]

    def without(self, methods: Collection[str]) -> "CaseFiles":
        """As if these methods had no files."""
        return replace(self, methods={name: {} if name in methods else given for name, given in self.methods.items()})

    def fingerprint(self) -> tuple[Fingerprint, ...]:
        return tuple(map(fingerprint, self.paths))

    def contents(self) -> dict[str, str]:
        """For each method, a hash of the names and bytes of all the files that its scores depend on."""
        shared = {role: digest(path) for role, path in self.shared.items() if role != "image"}
        found = {}
        for method, given in self.methods.items():
            digests = shared | {role: digest(path) for role, path in given.items()}
            # A scan is large, and matters to the scores only as the grid for an RTSTRUCT.
            if "image" in self.shared and any(map(files.is_dicom, [self.shared["reference"], *given.values()])):
                digests["image"] = digest(self.shared["image"])
            found[method] = hashed(digests)
        return found


@dataclass(frozen=True)
class Sources(Inputs):
    """The files and folders as they were given, from which the cases can be found again."""

    task: Task = field(kw_only=True)
    manifest: Path | None = None
    chosen: tuple[str, ...] = ()
    metadata: Path | None = field(default=None, compare=False)

    @property
    def named_cases(self) -> tuple[str, ...]:
        return () if self.chosen == (PREDICTED,) else self.chosen

    @property
    def places(self) -> list[Path]:
        return [self.manifest, *self.paths] if self.manifest else self.paths

    @property
    def missing(self) -> list[Path]:
        """The files and folders that were given, and are gone."""
        return [place for place in map(files.place_of, self.places) if not place.exists()]


@dataclass(frozen=True)
class Study:
    """Cases, each with its files by role and method, and the protocol under which they are read and scored.

    ``remarks`` say how the files were understood. ``available`` counts the cases before any were chosen, and
    ``left_out`` those that were dropped because no method has them. ``unused`` has the reason for each other file in
    the folders. One that ``is_filtered`` was cut down by its cases' attributes after it was scored. A method that has
    one of the ``questions`` has no scores until that is answered.
    """

    sources: Sources
    cases: tuple[CaseFiles, ...]
    protocol: Protocol
    is_cohort: bool = False
    remarks: tuple[str, ...] = ()
    available: int = 0
    left_out: int = 0
    unused: Mapping[Path, str] = immutabledict()
    is_filtered: bool = False
    questions: Mapping[str, str] = immutabledict()

    @property
    def task(self) -> Task:
        return self.sources.task

    @property
    def methods(self) -> list[str]:
        return list(self.cases[0].methods)

    @property
    def judged_methods(self) -> list[str]:
        """Without a registration's unregistered pair, unless there is nothing else."""
        return [method for method in self.methods if method != self.task.baseline] or self.methods

    @property
    def is_diagnosable(self) -> bool:
        """Whether there are methods' segmentations to examine."""
        return self.task.is_diagnosed and self.has_files and not self.has_only_raters

    @property
    def readings(self) -> Mapping[str, Reading]:
        return self.cases[0].readings

    @property
    def reading_notes(self) -> list[str]:
        return reading_notes(self.readings)

    def with_readings(self, readings: Mapping[str, Reading]) -> "Study":
        if readings == self.readings:
            return self
        shared = immutabledict(readings)
        return replace(self, cases=tuple(replace(case, readings=shared) for case in self.cases))

    @property
    def open_questions(self) -> list[str]:
        """Methods may share one."""
        return list(dict.fromkeys(self.questions.values()))

    def answered(self) -> "Study":
        """Without the methods that have a question."""
        kept = [method for method in self.methods if self.protocol.origin_of(method)[0] not in self.questions]
        if kept == self.methods:
            return self
        cases = (replace(case, methods={method: case.methods[method] for method in kept}) for case in self.cases)
        return replace(self, cases=tuple(cases))

    @property
    def raters(self) -> list[str]:
        return list(raters_in(self.sources.shared))

    @property
    def humans(self) -> list[str]:
        """The reference, by its folder's name unless that is taken, and then the raters."""
        reference = self.sources.shared.get("reference")
        names = ["reference", "the reference"]
        if isinstance(reference, Path) and self.is_cohort:
            names.insert(0, files.stem(files.place_of(reference)))
        taken = {*self.raters, *self.sources.methods, ""}
        return [next(name for name in names if name not in taken), *self.raters]

    @property
    def has_only_raters(self) -> bool:
        """Its raters then stand in for methods, and are no contestants."""
        return bool(self.raters) and not self.sources.methods

    @property
    def automatic_methods(self) -> list[str]:
        return [] if self.has_only_raters else self.methods

    def with_raters_as_methods(self) -> "Study":
        """The reference too, where each is judged by the others' consensus."""
        keys = dict(zip(self.humans, ["reference", *(f"raters {name}" for name in self.raters)], strict=True))
        names = self.humans if self.protocol.consensus else self.raters

        def methods(case: CaseFiles) -> dict[str, Files]:
            has_several = bool(raters_in(case.shared))
            return {
                name: {"prediction": case.shared[keys[name]]} if has_several and keys[name] in case.shared else {}
                for name in names
            }

        cases = (replace(case, methods=methods(case)) for case in self.cases)
        alone = [case.name for case in self.cases if not raters_in(case.shared)]
        remarks = self.remarks
        if alone:
            remarks += (f"Only one human has drawn {_named(alone)}, so these are left out.",)
        return replace(self, cases=tuple(case for case in cases if case.is_predicted), remarks=remarks)

    @property
    def has_files(self) -> bool:
        """An evaluator's cases have none, and only their scores were kept."""
        return bool(self.cases[0].paths)

    @property
    def shares_fixed_space(self) -> bool:
        """Whether all pairs have one fixed image or label map, such as a template."""
        fixed = {case.shared.get("fixed") or case.shared.get("fixed_labels") for case in self.cases}
        return len(self.cases) > 1 and len(fixed) == 1 and None not in fixed

    @property
    def title(self) -> str:
        """Its one case, or the folder or manifest that lists its cases."""
        if not self.has_files:
            return "Evaluator"
        places = self.sources.places or [self.cases[0].paths[0].parent]
        return files.stem(files.place_of(places[0])) if self.is_cohort else self.cases[0].name

    @property
    def is_subset(self) -> bool:
        return bool(self.sources.named_cases or self.left_out or self.is_filtered)

    @property
    def unpredicted(self) -> list[str]:
        """The cases for which no method has a file, if there are others."""
        names = [case.name for case in self.cases if not case.is_predicted]
        return names if len(names) < len(self.cases) else []

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [*self.open_questions, *self.remarks]
        if self.sources.named_cases and self.available:
            count = len({case.series for case in self.cases})
            notes.append(f"{count} of {self.available} cases were chosen.")
        if self.is_cohort:
            notes += self._on_absent_raters()
        if not self.has_only_raters:
            notes += self._on_missing_predictions()
        if unpredicted := self.unpredicted:
            text = f"No method has a prediction for {_named(unpredicted)}. Each counts as a failure, unless left out."
            notes.append(Message(text, {"cases": PREDICTED}))
        return tuple(dict.fromkeys(notes))

    def _on_absent_raters(self) -> Iterator[str]:
        for rater in self.raters:
            count = sum(f"raters {rater}" in case.shared for case in self.cases)
            if count < len(self.cases):
                yield f"The rater {rater} has {count:,} of the {len(self.cases):,} cases."

    def _on_missing_predictions(self) -> Iterator[str]:
        for method in self.judged_methods:
            missing = [case.name for case in self.cases if case.is_predicted and not case.methods[method]]
            if missing and method in self.originals:
                yield f"{method} has no prediction for {_named(missing)}. Each counts as a failure."

    def under(self, **changes: Any) -> "Study":
        """Other options for reading leave the readings to be decided again."""
        changed = replace(self, protocol=self.protocol.under(**changes))
        if changed.protocol.for_deciding() != self.protocol.for_deciding():
            changed = changed.with_readings({})
        if changed.protocol.postprocess != self.protocol.postprocess:
            changed = changed.with_steps(self.originals)
        return changed

    @property
    def originals(self) -> list[str]:
        """The methods that are not another one, post-processed."""
        return [method for method in self.methods if not self.protocol.origin_of(method)[1]]

    def with_steps(self, originals: Sequence[str]) -> "Study":
        """With each of these methods followed by itself after each of the protocol's steps."""
        if taken := [method for method in originals if self.protocol.origin_of(method)[1]]:
            raise InputError(f"{taken[0]} would be taken for a post-processed method.", "Give it another name.")
        if self.protocol.postprocess and (self.has_only_raters or not self.task.is_diagnosed):
            raise InputError("Only the predictions of a segmentation method are post-processed.")
        endings = ["", *(f"+{step}" for step in self.protocol.postprocess)]
        cases = (
            replace(case, methods={method + end: case.methods[method] for method in originals for end in endings})
            for case in self.cases
        )
        return replace(self, cases=tuple(cases))

    def only(self, names: Collection[str], told: str) -> "Study":
        cases = tuple(case for case in self.cases if case.name in names)
        remark = Message(f"Only these cases are counted: those with {told}.", kind=MessageKind.CASES_FILTERED)
        return replace(self, cases=cases, remarks=(*self.remarks, remark), is_filtered=True)

    @property
    def filters(self) -> list[str]:
        """The remarks that say how it was cut down."""
        return [remark for remark in self.remarks if kind_of(remark) is MessageKind.CASES_FILTERED]

    def only_predicted(self) -> "Study":
        """Without the `unpredicted` cases. One method's missing file is still its failure."""
        if not (names := self.unpredicted):
            return self
        remark = f"As asked, the cases that no method has are left out: {_named(names)}."
        return replace(
            self,
            cases=tuple(case for case in self.cases if case.is_predicted),
            remarks=(*self.remarks, Message(remark, kind=MessageKind.CASES_LEFT_OUT)),
            left_out=len(names),
        )


def _named(cases: Iterable[str]) -> str:
    return listed(cases, _MOST_NAMED)


def hashed(value: Any) -> str:
    """Of whatever JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:DIGEST_LENGTH]

"""What differs between judging segmentations and judging registrations. Other code asks a task, and never which."""

from dataclasses import dataclass

from ..options import OPTIONS, Group, Option
from ..registration.baseline import BEFORE
from .roles import REGISTRATION_ROLES, SEGMENTATION_ROLES, Role

OF_THE_CASES = ("cases", "metadata")  # The options for cohorts that a study holds. The others say how it is run.


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    name: str
    """As results files store it."""
    command: str
    page: str
    """The dashboard's page for one case."""
    roles: tuple[Role, ...]
    reference_role: str
    """The role of the labels that are taken as right."""
    unnamed_method: str
    single_runs: str
    """What a verdict is about where each method was run once."""
    needs_reference: bool
    """Whether the references say which cases there are. If not, any input may, and one file may serve every case."""
    matches_loosely: bool
    """Whether files whose whole names differ may be matched to their cases by a part of them, such as a number."""
    has_transforms: bool
    """Whether its methods deliver transforms, in files that are named and laid out as registration tools do it."""
    has_frames: bool
    """Whether a file may hold several time points, each of which is a case."""
    baseline: str | None
    """A method that every study has without any files, and that is no contestant."""
    unused_options: tuple[Group, ...]
    has_pair_metrics: bool
    """Whether a case is also scored as a whole, as by its landmarks or its folding."""
    is_diagnosed: bool
    sections: tuple[str, ...]
    """Those of its report, in their order, by their names in `report.documents`."""
    questions: tuple[str, ...]
    """Those of its Cohort page, in their order, by their names in the address."""

    @property
    def shared_roles(self) -> list[Role]:
        return [role for role in self.roles if not role.of_method]

    @property
    def method_roles(self) -> list[Role]:
        return [role for role in self.roles if role.of_method]

    @property
    def options(self) -> tuple[Option, ...]:
        """Those that a study of this task holds."""
        held = (one for one in OPTIONS.values() if one.group not in self.unused_options or one.name in OF_THE_CASES)
        return tuple(held)

    def __reduce__(self) -> str:
        """A worker process gets its own constant of this name, so that tasks compare by identity there too."""
        return repr(self)

    def __repr__(self) -> str:
        return self.name.upper()


SEGMENTATION = Task(
    name="segmentation",
    command="score",
    page="case",
    roles=SEGMENTATION_ROLES,
    reference_role="reference",
    unnamed_method="prediction",
    single_runs="trained models",
    needs_reference=True,
    matches_loosely=True,
    has_transforms=False,
    has_frames=True,
    baseline=None,
    unused_options=(Group.COHORT, Group.TRANSFORMS),
    has_pair_metrics=False,
    is_diagnosed=True,
    sections=(
        *("raters", "findings", "leaderboard", "summary", "problems", "metrics"),
        *("budget", "steps", "places", "groups", "volumes", "lesions"),
        *("cases", "worst", "reviews", "notes", "method"),
    ),
    questions=("humans", "why", "where", "whom", "failures", "better", "paper"),
)
REGISTRATION = Task(
    name="registration",
    command="registration",
    page="registration",
    roles=REGISTRATION_ROLES,
    reference_role="fixed_labels",
    unnamed_method="after",
    single_runs="runs",
    needs_reference=False,
    matches_loosely=False,
    has_transforms=True,
    has_frames=False,
    baseline=BEFORE,
    unused_options=(Group.COHORT,),
    has_pair_metrics=True,
    is_diagnosed=False,
    sections=(
        *("advice", "pairs", "leaderboard", "summary", "problems", "metrics"),
        *("landmarks", "common space", "groups"),
        *("cases", "worst", "reviews", "notes", "method"),
    ),
    questions=("pairs", "space", "better", "whom", "paper"),
)
TASKS = {task.name: task for task in (SEGMENTATION, REGISTRATION)}

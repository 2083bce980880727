"""Transforms that are not plain fields: ITK's and ANTs' files, FreeSurfer's LTA, and bare matrices."""

import re
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...errors import InputError
from ...geometry.grid import LPS_TO_RAS, Grid
from ...geometry.resampling import Deformation
from ...geometry.transforms import Affine, Transform
from ..tables.text import read_number, read_text, split_rows
from .conventions import from_nifti_world, fsl_space, with_third_component

if TYPE_CHECKING:
    import SimpleITK

# ITK registers its transform classes as it reads the first one, and crashes if two threads do that at once.
_READING = threading.Lock()
ENDINGS = (".tfm", ".mat", ".h5", ".hdf5", ".txt", ".toml", ".lta", ".fsl", ".1d")
MATRIX_FORMATS = {
    "fsl": "FLIRT's, from moving to fixed",
    "ras": "from fixed to moving in RAS mm, as NiftyReg and greedy write",
    "lps": "from fixed to moving in LPS mm",
}
_FLIP = LPS_TO_RAS[:3, :3]


@dataclass(frozen=True, eq=False)
class StoredMatrix:
    """A 4×4 matrix as its file has it. What it means depends on its format, one of `MATRIX_FORMATS`.

    ``stated`` is the format that the file declares, which is only ``assumed`` if nothing but the ending shows it.
    ``words`` name the tool that wrote it, where that says more than its format.
    """

    name: str
    matrix: np.ndarray
    stated: str | None
    assumed: bool = False
    words: str = ""

    def transform(self, kind: str, fixed: Grid | None, moving: Grid | None) -> Affine:
        """The transform from fixed to moving RAS mm that the matrix is in this format."""
        if kind == "ras":
            return Affine(from_nifti_world(moving) @ self.matrix @ from_nifti_world(fixed))
        if kind == "lps":
            return Affine(LPS_TO_RAS @ self.matrix @ LPS_TO_RAS)
        if fixed is None or moving is None:
            raise InputError(
                f"{self.name} is an FSL matrix, which depends on both grids.", fix="Give both images or label maps."
            )
        return Affine(np.linalg.inv(self.matrix @ fsl_space(moving)) @ fsl_space(fixed))


@dataclass(frozen=True, eq=False)
class ItkTransform(Transform):
    """Whatever else ITK can evaluate, such as B-splines and composites."""

    transform: "SimpleITK.Transform"
    name: str

    def apply(self, points: np.ndarray) -> np.ndarray:
        axes = self.transform.GetDimension()
        moved = points @ _FLIP
        known = np.isfinite(moved).all(axis=1)
        if known.any():
            moved[known, :axes] = [self.transform.TransformPoint(point) for point in moved[known, :axes].tolist()]
        return moved @ _FLIP

    def after(self, earlier: Deformation, grid: Grid) -> Deformation:
        import SimpleITK

        axes = self.transform.GetDimension()
        if axes == 2 and grid.shape[2] > 1:
            return super().after(earlier, grid)
        # After an affine, the voxels still are a lattice, on which ITK can sample the transform.
        affine = np.eye(4)
        if earlier.vectors is None:
            affine = earlier.affine
        lps = (LPS_TO_RAS @ affine @ grid.affine)[:axes]
        origin = lps[:, 3]
        spacing = np.linalg.norm(lps[:, :axes], axis=0)
        direction = (lps[:, :axes] / spacing).ravel()

        transform = self.transform
        unknown = None
        if earlier.vectors is not None:
            shifts = (earlier.shifts(grid) @ _FLIP)[..., :axes]
            unknown = np.isnan(shifts).any(axis=3)
            itk_shape = (*grid.shape[:axes][::-1], axes)
            image = SimpleITK.GetImageFromArray(np.nan_to_num(shifts).swapaxes(0, 2).reshape(itk_shape), isVector=True)
            image.SetOrigin(origin)
            image.SetSpacing(spacing)
            image.SetDirection(direction)
            transform = SimpleITK.CompositeTransform([transform, SimpleITK.DisplacementFieldTransform(image)])
        field = SimpleITK.TransformToDisplacementField(
            transform, SimpleITK.sitkVectorFloat32, grid.shape[:axes], origin, spacing, direction
        )
        vectors = SimpleITK.GetArrayFromImage(field).reshape(*grid.shape[::-1], axes).swapaxes(0, 2)
        if unknown is not None:
            vectors[unknown] = np.nan
        if axes == 2:
            vectors = with_third_component(vectors)
        return Deformation(affine, _FLIP, vectors)


def from_itk(transform: "SimpleITK.Transform", name: str) -> StoredMatrix | Transform:
    """A linear transform becomes its matrix, and ITK itself evaluates any other."""
    general = ItkTransform(transform, name)
    if not transform.IsLinear():
        return general
    origin, *steps = general.apply(np.vstack([np.zeros(3), np.eye(3)]))
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([*(steps - origin), origin])
    return from_matrix(LPS_TO_RAS @ matrix @ LPS_TO_RAS, name, "lps", words="an ITK affine")


def from_matrix(
    matrix: np.ndarray, name: str, stated: str | None = None, assumed: bool = False, words: str = ""
) -> StoredMatrix:
    if (
        not np.isfinite(matrix).all()
        or not np.allclose(matrix[3], (0, 0, 0, 1), atol=1e-4)
        or abs(np.linalg.det(matrix)) < 1e-12
    ):
        raise InputError(f"{name} is not an affine matrix: it must be invertible, and end in the row 0 0 0 1.")
    return StoredMatrix(name, matrix, stated, assumed, words)


def _check_not_foreign(path: Path, start: bytes) -> None:
    """Refuse the formats of other tools by name, with a way to convert them."""
    if path.suffix.lower() == ".1d" or b"3dAllineate" in start:
        raise InputError(
            f"{path.name} is an AFNI matrix, which segsight does not read.",
            "For images that are not oblique, write it with cat_matvec -4x4 into a .txt file, whose format is lps.",
        )
    if start.startswith(b"MGH_GPUIT_BSP"):
        raise InputError(
            f"{path.name} is a B-spline of plastimatch, which segsight does not read.",
            "Write its field with plastimatch convert --input MOVING --xf FILE --output-vf field.mha, and give that.",
        )


def read_affine(path: Path) -> StoredMatrix | Transform:
    """Read a transform file that is neither a field nor elastix's. Its first bytes show which kind it is."""
    with path.open("rb") as stream:
        start = stream.read(4096)
    _check_not_foreign(path, start)
    if path.suffix.lower() == ".lta":
        return _read_lta(path)
    if b"\0" in start or b"Insight Transform" in start:
        return _read_itk(path, start)
    return _read_bare_matrix(path)


def _read_lta(path: Path) -> StoredMatrix:
    from nitransforms.io.lta import FSLinearTransformArray

    # The volumes' file names do not matter, and nitransforms takes a blank in one for a second value.
    text = re.sub(r"(?m)^filename\s*=.*$", "filename = -", read_text(path))
    transforms = FSLinearTransformArray.from_string(text).xforms
    if len(transforms) != 1:
        raise InputError(f"{path.name} holds {len(transforms)} transforms.", fix="Give one.")
    return from_matrix(np.array(transforms[0].to_ras(), dtype=float), path.name, "ras", words="FreeSurfer's affine")


def _read_itk(path: Path, start: bytes) -> StoredMatrix | Transform:
    import SimpleITK

    if start.count(b"#Transform ") > 1 and b"CompositeTransform" not in start:
        raise InputError(f"{path.name} is a list of transforms, as for a time series.", fix="Give one.")
    with _READING:
        transform = SimpleITK.ReadTransform(str(path))
    return from_itk(transform, path.name)


def _read_bare_matrix(path: Path) -> StoredMatrix:
    """Four lines of four numbers. Only FSL's endings hint at what they mean."""
    lines = [line.partition("#")[0].rstrip(", ") for line in read_text(path).expandtabs().splitlines()]
    rows = split_rows("\n".join(lines))
    fix = "Write four lines of four numbers, and nothing else."
    for line, cells in rows:
        for cell in cells:
            if not np.isfinite(read_number(cell)):
                raise InputError(f"{path.name} is not a 4×4 matrix: line {line} has {cell!r} for a number.", fix)
    if [len(row.cells) for row in rows] != [4] * 4:
        raise InputError(f"{path.name} is not a 4×4 matrix.", fix)
    numbers = np.array([[read_number(cell) for cell in row.cells] for row in rows])
    if path.suffix.lower() in (".mat", ".fsl"):
        return from_matrix(numbers, path.name, "fsl", assumed=True)
    return from_matrix(numbers, path.name)

"""Transforms that are not plain fields: ITK's and ANTs' files, FreeSurfer's LTA, and bare matrices."""

import re
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...geometry.grid import LPS_TO_RAS, Grid
from ...geometry.resampling import Deformation
from ...geometry.transforms import Affine, Transform
from ..tables.text import read_number, read_text, split_rows
from .fields import from_nifti_world, fsl_space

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
    """Sixteen numbers that mean what ``stated`` or the user says. It is ``assumed`` if only the ending states it.

    ``words`` say whose it is, where that says more than its format.
    """

    name: str
    matrix: np.ndarray
    stated: str | None
    assumed: bool = False
    words: str = ""

    def transform(self, kind: str, fixed: Grid | None, moving: Grid | None) -> Affine:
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

    transform: Any
    name: str

    def apply(self, points: np.ndarray) -> np.ndarray:
        axes, moved = self.transform.GetDimension(), points @ _FLIP
        known = np.isfinite(moved).all(axis=1)
        if known.any():
            moved[known, :axes] = [self.transform.TransformPoint(point) for point in moved[known, :axes].tolist()]
        return moved @ _FLIP

    def after(self, earlier: Deformation, grid: Grid) -> Deformation:
        import SimpleITK

        axes, transform = self.transform.GetDimension(), self.transform
        if axes == 2 and grid.shape[2] > 1:
            return super().after(earlier, grid)
        # After an affine, the voxels still are a lattice, on which ITK can sample the transform.
        affine = earlier.affine if earlier.vectors is None else np.eye(4)
        lps = (LPS_TO_RAS @ affine @ grid.affine)[:axes]
        spacing = np.linalg.norm(lps[:, :axes], axis=0)
        origin, direction = lps[:, 3], (lps[:, :axes] / spacing).ravel()
        shape, unknown = (*grid.shape[::-1][3 - axes :], axes), None
        if earlier.vectors is not None:
            shifts = (earlier.shifts(grid) @ _FLIP)[..., :axes]
            unknown = np.isnan(shifts).any(axis=3)
            image = SimpleITK.GetImageFromArray(np.nan_to_num(shifts).swapaxes(0, 2).reshape(shape), isVector=True)
            image.SetOrigin(origin), image.SetSpacing(spacing), image.SetDirection(direction)
            transform = SimpleITK.CompositeTransform([transform, SimpleITK.DisplacementFieldTransform(image)])
        geometry = grid.shape[:axes], origin, spacing, direction
        field = SimpleITK.TransformToDisplacementField(transform, SimpleITK.sitkVectorFloat32, *geometry)
        vectors = SimpleITK.GetArrayFromImage(field).reshape(*grid.shape[::-1], axes).swapaxes(0, 2)
        if unknown is not None:
            vectors[unknown] = np.nan
        return Deformation(affine, _FLIP, vectors if axes == 3 else np.pad(vectors, [(0, 0)] * 3 + [(0, 1)]))


def from_itk(transform: Any, name: str) -> StoredMatrix | Transform:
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
    ending = path.suffix.lower()
    with path.open("rb") as stream:
        start = stream.read(4096)
    _check_not_foreign(path, start)
    if ending == ".lta":
        from nitransforms.io.lta import FSLinearTransformArray

        # The volumes' file names do not matter, and nitransforms takes a blank in one for a second value.
        stored = FSLinearTransformArray.from_string(re.sub(r"(?m)^filename\s*=.*$", "filename = -", read_text(path)))
        if len(stored.xforms) != 1:
            raise InputError(f"{path.name} holds {len(stored.xforms)} transforms.", fix="Give one.")
        return from_matrix(
            np.array(stored.xforms[0].to_ras(), dtype=float), path.name, "ras", words="FreeSurfer's affine"
        )
    if b"\0" in start or b"Insight Transform" in start:
        import SimpleITK

        if start.count(b"#Transform ") > 1 and b"CompositeTransform" not in start:
            raise InputError(f"{path.name} is a list of transforms, as for a time series.", fix="Give one.")
        with _READING:
            transform = SimpleITK.ReadTransform(str(path))
        return from_itk(transform, path.name)
    lines = [line.partition("#")[0].rstrip(", ") for line in read_text(path).expandtabs().splitlines()]
    rows, fix = split_rows("\n".join(lines)), "Write four lines of four numbers, and nothing else."
    for line, cells in rows:
        for cell in cells:
            if not np.isfinite(read_number(cell)):
                raise InputError(f"{path.name} is not a 4×4 matrix: line {line} has {cell!r} for a number.", fix)
    if [len(cells) for _, cells in rows] != [4] * 4:
        raise InputError(f"{path.name} is not a 4×4 matrix.", fix)
    numbers = np.array([[read_number(cell) for cell in cells] for _, cells in rows])
    is_fsl = ending in (".mat", ".fsl")
    return from_matrix(numbers, path.name, "fsl" if is_fsl else None, is_fsl)

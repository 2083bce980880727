"""Which label of the prediction stands for which label of the reference."""

from dataclasses import replace

import numpy as np
import pytest

from segsight import InputError
from segsight.case.correspondence import correspond
from segsight.geometry.grid import Grid
from segsight.masks.mask import Mask
from segsight.masks.segmentation import Segmentation
from segsight.options import Protocol


def test_namesakes_are_refused_in_words_even_if_one_side_has_no_voxels():
    mask = Mask.from_array(np.ones((2, 2, 2), bool))
    reference = Segmentation("r", Grid.of_array((2, 2, 2)), mask.order, {1: mask}, {1: "GTV", 2: "GTV"}, numbered=False)
    prediction = replace(reference, name="p", masks={}, names={1: "GTV"})
    with pytest.raises(InputError, match="Several structures are called GTV"):
        correspond(reference, prediction, Protocol())

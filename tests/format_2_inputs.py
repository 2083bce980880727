"""The simulated inputs from which release 0.2.0.dev0 wrote ``stored/format_2.sql``. One side has 255, and one has 1."""

import numpy as np
from phantoms import ball
from PIL import Image


def write(root):
    for folder, value, radius in (("truth", 255, 9), ("model", 1, 7)):
        (root / folder).mkdir()
        for number in range(3):
            disc = ball((32, 32), (16, 16), radius + number)
            Image.fromarray(disc * np.uint8(value)).save(root / folder / f"c{number}.bmp")

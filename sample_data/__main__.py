"""``python -m segsight.sample_data`` says where the samples are."""

from . import FOLDER

print(FOLDER)

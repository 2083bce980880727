"""The sample cases. README.md beside this file says how each was made, and gives the credits."""

from pathlib import Path

FOLDER = Path(__file__).parent

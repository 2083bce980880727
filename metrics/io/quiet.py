"""Silencing the readers' libraries in the command and the dashboard, which own their process.

The library never does this, as it leaves its caller's settings alone.
"""

import logging
import warnings


def quieten_readers() -> None:
    """The readers' libraries report each oddity of a header, and may quote it. What matters of that is in the notes."""
    for library in ("nibabel.global", "pydicom", "tifffile"):
        logging.getLogger(library).disabled = True
    warnings.filterwarnings("ignore", module=r"(nibabel|pydicom|PIL|tifffile)\b")

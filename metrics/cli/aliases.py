"""``segsight aliases``"""

from argparse import Namespace

from ..errors import InputError
from ..io import files, writing
from ..io.tables.aliases import aliases_csv
from ..report import text
from ..study.aliases import accepted, suggested_aliases
from . import inputs
from .output import progress_bar, say


def run(options: Namespace) -> int:
    path = files.as_path(options.output) if options.output else None
    if path:
        writing.check_destination(path, (".csv",))
        if path.exists():
            raise InputError(f"{path.name} exists, and may hold your corrections.", fix="Write to another file.")
    study = inputs.segmentations(options)
    with progress_bar("Comparing structures") as progress:
        table = suggested_aliases(study, progress)
    if table.empty:
        say("No two structures with different names seem to be the same.")
        return 0
    cells = table.assign(pairs=table["pairs"].astype(str), dice=table["dice"].map("{:.2f}".format))
    print(text.plain(cells.set_axis(["Structure", "Also spelt", "Pairs", "Median Dice"], axis=1)))
    if path:
        rows = zip(table["structure"], table["spelling"], strict=True)
        writing.write_whole(path, aliases_csv(accepted(study.protocol, rows)))
        say(f"Check {path.name}, and then give it as --aliases.")
    return 0

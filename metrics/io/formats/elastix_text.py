"""The text of elastix's parameter files: lines like ``(Size 34 52 35)``, or TOML."""

import re
import tomllib
from pathlib import Path, PureWindowsPath

Entries = dict[str, list[str]]
_STAGE = re.compile(r"TransformParameters\.(\d+)\.(txt|toml)")
_ENTRY = re.compile(r'(?m)^[ \t]*\((\w+)((?:"[^"\n]*"|[^")\n])*)\)')
_VALUE = re.compile(r'"([^"]*)"|(\S+)')
_START = 4096  # Bytes, within which a file of parameters shows that it is one.
# The spelling with an s is that of elastix before 5.2.
_INITIAL = ("InitialTransformParameterFileName", "InitialTransformParametersFileName")


def is_parameter_file(path: Path) -> bool:
    if path.suffix.lower() == ".toml":
        return True
    if path.suffix.lower() != ".txt":
        return False
    with path.open("rb") as stream:
        return bool(_ENTRY.search(stream.read(_START).decode(errors="replace")))


def read_entries(path: Path) -> Entries:
    text = path.read_text("utf-8-sig", errors="replace")
    if path.suffix.lower() == ".toml":
        return {key: _as_words(value) for key, value in tomllib.loads(text).items()}
    return {key: ["".join(value) for value in _VALUE.findall(values)] for key, values in _ENTRY.findall(text)}


def _as_words(value: object) -> list[str]:
    """A TOML value as the older format writes it."""
    if not isinstance(value, list):
        value = [value]
    return [_as_word(one) for one in value]


def _as_word(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


def stage_number(name: str) -> int | None:
    """The number in a name like TransformParameters.1.txt. Any other name has none."""
    if found := _STAGE.fullmatch(name):
        return int(found[1])
    return None


def stage_beside(path: Path, number: int) -> Path:
    return path.with_name(f"TransformParameters.{number}{path.suffix}")


def initial_path(entries: Entries) -> str:
    """The file that it starts from, if any. Its folder is as elastix was given it, and may be gone."""
    written = next((entries[key][0] for key in _INITIAL if entries.get(key)), "")
    if written == "NoInitialTransform":
        return ""
    return written


def chain_of(path: Path) -> list[Path]:
    """A file, then the one that it starts from, and so on, as far as they lie beside it."""
    chain = [path]
    while name := PureWindowsPath(initial_path(read_entries(chain[-1]))).name:
        # Each run numbers its files from 0, so the first one's start is another run's, whatever its name.
        is_foreign = stage_number(chain[-1].name) == 0 and name.startswith("TransformParameters.")
        initial = path.parent / name
        if is_foreign or not initial.is_file() or initial in chain:
            break
        chain.append(initial)
    return chain

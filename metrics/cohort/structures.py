"""Which rows of different cases are the same structure."""

import pandas

from ..options import Key, plain_name


def structure_titles(table: pandas.DataFrame) -> list[str]:
    """For each row: its name as most cases spell it, the name that its label has elsewhere, or its label."""
    spellings = _usual_spellings(table)
    named = table[table["name"] != ""]
    by_label = dict(zip(named["label"], named["name"], strict=True))

    def title(label: Key | None, name: str) -> str:
        if label is None:
            return ""
        return spellings.get(name or by_label.get(label, ""), f"label {label}")

    return list(map(title, table["label"], table["name"]))


def _usual_spellings(table: pandas.DataFrame) -> dict[str, str]:
    """Two names that meet in one method's case are two structures, however alike."""
    plain = {name: plain_name(name) for name in table["name"].unique() if name}
    named = table[table["name"] != ""].drop_duplicates(["case", "method", "name"])
    named = named.assign(plain=named["name"].map(plain))
    distinct = set(named["plain"][named.duplicated(["case", "method", "plain"])])
    spellings: dict[str, str] = {}
    return {name: name if key in distinct else spellings.setdefault(key, name) for name, key in plain.items()}


def unions_of(details: pandas.DataFrame) -> list[str]:
    """The structures that are regions, and of which a part is scored too. A region's label reads like ``1+2``."""
    rows = details[details["structure"] != ""].drop_duplicates(["structure", "label"])
    single = {str(label) for label in rows["label"] if not isinstance(label, str)}
    has_scored_part = [isinstance(label, str) and not single.isdisjoint(label.split("+")) for label in rows["label"]]
    return rows["structure"][has_scored_part].unique().tolist()


def structure_order(details: pandas.DataFrame) -> list[str]:
    """By label, and then the regions."""
    rows = details[details["structure"] != ""].drop_duplicates("structure")
    labels = dict(zip(rows["structure"], rows["label"], strict=True))
    regions = [structure for structure, label in labels.items() if isinstance(label, str)]
    numbered = [structure for structure in labels if structure not in regions]
    return sorted(numbered, key=labels.__getitem__) + regions

"""Random steps through the dashboard. After each, the page has the numbers that the library gives for its study."""

import os
import random
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from driver import dashboard, free_port
from phantoms import affine, ball, save

import segsight
from segsight.options import Protocol
from segsight.scores.catalog import find_metric

CASES, METHODS, SHAPE = ("c0", "c1", "c2"), ("a", "b"), (30, 26, 14)
STEPS = {"open": 3, "option": 6, "choose": 6, "mark": 4, "page": 7, "reload": 3, "back": 5, "restart": 1}


def write_cohort(root):
    """Rough edges, so that each convention and tolerance gives other numbers."""
    rng = np.random.default_rng(0)
    for case in CASES:
        save(root / f"truth/{case}.nii", ball(SHAPE, (15, 13, 7), (9, 8, 4)), affine())
        for method in METHODS:
            body = ball(SHAPE, rng.normal((15, 13, 7), 1.5), rng.normal((9, 8, 4), 0.7))
            save(root / f"{method}/{case}.nii", body | (rng.random(SHAPE) < 0.004), affine())


@dataclass(frozen=True)
class Expected:
    """What the user has asked for. ``opened`` are the options from the Open page, and ``changed`` those set since."""

    is_cohort: bool
    case: str
    page: str
    opened: tuple = ()
    changed: tuple = ()
    method: str = "a"

    @property
    def options(self):
        return dict(self.opened + self.changed)


@dataclass
class Walk:
    root: object
    rng: random.Random
    servers: ExitStack
    port: int = field(default_factory=free_port)
    marks: dict = field(default_factory=dict)
    by_address: dict = field(default_factory=dict)
    now: Expected = None
    tab: object = None

    def serve(self):
        self.servers.close()
        return self.servers.enter_context(dashboard(port=self.port, studies=self.root / "studies"))

    def open(self, is_cohort=None):
        tab, is_cohort = self.tab, self.rng.random() < 0.6 if is_cohort is None else is_cohort
        case, opened = self.rng.choice(CASES), self.rng.choice([(), (("spacing", "1,2,3"),), (("tolerance", 1.0),)])
        name = "" if is_cohort else f"{case}.nii"
        tab.visit("Open")
        tab.type("Reference: path", self.root / "truth" / name)
        tab.type("Predictions: path", "; ".join(str(self.root / method / name) for method in METHODS))
        for option, value in opened:
            if option == "tolerance":
                tab.type("Tolerance", value)
                continue
            tab.page.get_by_text("How the files are read").click()
            tab.settle()
            # From the last, or the page would refuse two sizes and ask for them in a second place.
            for axis, size in zip(("third", "second", "first"), value.split(",")[::-1], strict=True):
                tab.type(f"Spacing in mm, {axis} axis", size)
        tab.click("Score and inspect")
        self.now = Expected(is_cohort, case, "Cohort" if is_cohort else "Case", opened)
        if is_cohort:
            self.check()
            self.choose()

    def option(self):
        self.leave_the_cohort()
        name, values = self.rng.choice([("convention", ["medpy", "deepmind", "monai"]), ("tolerance", [0.5, 1.5, 3.0])])
        value = self.rng.choice([one for one in values if one != getattr(Protocol(**self.now.options), name)])
        (self.tab.pick if name == "convention" else self.tab.type)(name.capitalize(), value)
        self.now = replace(self.now, changed=(*self.now.changed, (name, value)))

    def choose(self):
        case, method = self.rng.choice(CASES), self.rng.choice(METHODS)
        if self.now.page == "Cohort":
            self.tab.page.locator(".place", has_text=f"{case}{method} ·").click()
            self.tab.settle()
            self.now = replace(self.now, page="Case", case=case, method=method)
        elif self.now.is_cohort and case != self.now.case:
            study = self.tab.page.get_by_role("combobox", name="Case").input_value().partition(" · ")[2]
            self.tab.pick("Case", f"{case} · {study}", exact=True)
            self.now = replace(self.now, case=case)
        else:
            self.now = replace(self.now, method=METHODS[self.now.method == "a"])
            self.tab.pick("Method", self.now.method)

    def leave_the_cohort(self):
        if self.now.page == "Cohort":
            self.choose()
            self.check()

    def mark(self):
        if not self.now.is_cohort:
            self.open(is_cohort=True)
            self.check()
        self.leave_the_cohort()
        if self.now.page != "Case":
            self.page("Case")
            self.check()
        key = self.now.case, self.now.method
        self.marks[key] = self.rng.choice([one for one in ("Accept", "Unsure", "Reject") if one != self.marks.get(key)])
        self.tab.click(self.marks[key], "radio")

    def page(self, title=None):
        others = [one for one in ("Case", "Conventions", "Cohort")[: 2 + self.now.is_cohort] if one != self.now.page]
        if self.rng.random() < 0.3:
            self.tab.visit(self.rng.choice(["Learn", "Registration"]))
        self.now = replace(self.now, page=title or self.rng.choice(others))
        self.tab.visit(self.now.page)

    def reload(self):
        self.leave_the_cohort()  # The cohort's address names no case, so which one comes next would be open.
        self.tab.page.reload()
        self.tab.settle()

    def back(self):
        here = self.tab.page.url
        while self.tab.page.url == here or self.tab.page.url not in self.by_address:
            if self.tab.page.evaluate("navigation.currentEntry.index") == 0:
                self.tab.page.goto(here)
                self.tab.settle()
                return
            self.tab.page.go_back()
            self.tab.settle()
        self.now = self.by_address[self.tab.page.url]
        self.check()
        self.leave_the_cohort()

    def restart(self):
        self.leave_the_cohort()
        self.tab.context.request.get(self.serve().link, max_redirects=0)
        self.reload()

    def check(self):
        now, tab = self.now, self.tab
        self.by_address[tab.page.url] = now
        if now.page == "Cohort":
            if "ask=better" not in tab.page.url:
                tab.compare()
                self.by_address[tab.page.url] = now
            cohort = segsight.evaluate_cohort(self.root / "truth", [self.root / one for one in METHODS], **now.options)
            assert tab.page.locator(".ss-lead").inner_text() == cohort.verdict("hd95")
            for row in cohort.table.itertuples():
                listed = tab.page.locator(".place", has_text=f"{row.case}{row.method} ·").inner_text().split("\n")
                about = " · ".join(filter(None, [row.method, "label 1", self.marks.get((row.case, row.method))]))
                assert listed[1:] == [about, f"{row.hd95:.2f}"]
            return
        paths = [self.root / one / f"{now.case}.nii" for one in ("truth", now.method)]
        result = segsight.evaluate(*paths, **now.options)
        if now.page == "Conventions":
            cells = [find_metric(key).format(result.score(key)) for key in ("hd", "hd95", "assd", "masd", "nsd")]
            row = tab.page.locator("tr", has=tab.page.get_by_text(result.protocol.convention, exact=True))
            assert row.inner_text().split()[-5:] == cells
            assert f"HD95 is {cells[1]} mm under {result.protocol.convention}" in tab.text()
            return
        tiles = [tile.split()[0] for tile in tab.page.locator(".ss-tile b").all_inner_texts()]
        assert tiles == [find_metric(key).format(result.score(key)) for key in ("dice", "hd95", "hd", "assd", "nsd")]
        marked = tab.page.get_by_role("radio", checked=True).all_inner_texts()
        mark = self.marks.get((now.case, now.method)) if now.is_cohort else None
        assert [one for one in marked if one in ("Accept", "Unsure", "Reject")] == ([mark] if mark else [])


@pytest.mark.parametrize("seed", os.environ.get("SEGSIGHT_WALKS", "0").split(","))
@pytest.mark.long
def test_every_step_ends_on_the_library_s_numbers(seed, tmp_path, open_tab):
    write_cohort(tmp_path)
    with ExitStack() as servers:
        walk = Walk(tmp_path, random.Random(int(seed)), servers)
        walk.tab = open_tab(walk.serve().url)
        steps = [step for step, count in STEPS.items() for _ in range(count)]
        walk.rng.shuffle(steps)
        for step in ["open", *steps]:
            print(step, "from", walk.now)
            getattr(walk, step)()
            walk.check()

"""Timing clicks in Chromium, with the browser tests' driver."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1] / "tests/browser"))

from driver import Tab, chromium, dashboard, free_port, running

__all__ = ["Tab", "chromium", "dashboard", "free_port", "option", "running", "until_shown"]

# From the next press of a key or a button until the frame after the one in which a condition first holds
# and every chart is drawn.
_WATCH = """(condition) => {
  const host = () => document.querySelector('[class*="-viewer"] [data-testid=stBidiComponentIsolated]');
  const viewer = () => host()?.shadowRoot?.querySelector('.viewer');
  const state = () => document.querySelector('[data-testid=stApp]').dataset.testScriptState;
  const text = () => document.querySelector('[data-testid=stMain]').textContent;
  const drawing = () => document.querySelector(`[data-testid=stSkeleton],
    [data-testid=stBidiComponentRegular]:not(:has(.ss-chart[aria-busy=false]))`);
  const before = { visit: viewer()?.dataset.ready, scene: viewer()?.viewer.text, text: text() };
  const holds = new Function('viewer', 'before', 'state', 'text', `return ${condition}`);
  window.elapsed = new Promise((resolve) => {
    let start;
    const begin = (event) => (start ??= event.timeStamp);
    for (const kind of ['pointerup', 'keydown']) addEventListener(kind, begin, { capture: true, once: true });
    const end = () => resolve(performance.now() - start);
    const isShown = () => start && !drawing() && holds(viewer(), before, state(), text());
    const check = () => requestAnimationFrame(isShown() ? end : check);
    check();
  });
}"""
NEW_PICTURE = "viewer?.dataset.ready && viewer.viewer.text !== before.scene"
NEW_PAGE = "text !== before.text && state === 'notRunning'"


def is_filled(name: str) -> str:
    """That the gallery has all its pictures, or the shape is drawn."""
    host = f"document.querySelector('.st-key-fill-{name} [data-testid=stBidiComponentIsolated]')"
    return f"{host}?.shadowRoot?.querySelector('.{name}[aria-busy=false]')"


def until_shown(tab: Any, act: Callable[[], object], condition: str) -> float:
    time.sleep(0.3)
    tab.page.evaluate(_WATCH, condition)
    act()
    elapsed = tab.page.evaluate("Promise.race([window.elapsed, new Promise((resolve) => setTimeout(resolve, 30000))])")
    assert elapsed, f"nothing was shown: {condition}"
    tab.settle()
    return elapsed / 1000


def option(tab: Any, label: str, words: str) -> Callable[[], object]:
    """Open a list, and give the click that chooses from it."""
    box = tab.page.get_by_role("combobox", name=label).first
    box.click()
    box.fill(words)
    return tab.page.get_by_role("option", name=words).first.click

"""Text that is still in a list's field when Score is clicked. Streamlit drops it, unless an entry is chosen."""

import streamlit as st

# The entry is the one that reads as the text does, or else the one that adds the text, or else the only one.
# Scrolling closes a list and may leave its text, which Enter then takes if it is a new entry.
_SCRIPT = """<script>
window.takeTypedEntry ??= (event) => {
  const field = document.activeElement;
  if (!event.target.closest('.st-key-score') || field.role !== 'combobox' || !field.value) return;
  if (field.ariaExpanded !== 'true') {
    field.dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter', bubbles: true }));
    return;
  }
  const list = document.getElementById(field.getAttribute('aria-controls'));
  const entries = [...list.querySelectorAll('[role=option]')];
  const same = entries.find((entry) => entry.textContent === field.value.trim());
  const adding = entries.find((entry) => entry.id.endsWith('__creatable__'));
  const only = entries.length === 1 ? entries[0] : null;
  if (same?.ariaSelected !== 'true') (same ?? adding ?? only)?.click();
};
window.addEventListener('pointerdown', window.takeTypedEntry, true);
</script>"""


def take_on_scoring() -> None:
    st.container(key="open-unfinished").html(_SCRIPT, unsafe_allow_javascript=True)

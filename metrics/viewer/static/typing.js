// Passes on each key typed into a note. Streamlit drops a field's last keys when its page is left at once, but it
// always sends the state of this component, which is on every page.

let send;
let count = Date.now();

addEventListener("input", ({ target }) => {
  const field = target.closest?.("[class*='st-key-note-']")?.className.match(/st-key-(note-\w+)/)[1];
  if (field) send({ field, text: target.value, count: ++count });
}, true);

export function mount({ setStateValue }) {
  send = (typed) => setStateValue("event", typed);
}

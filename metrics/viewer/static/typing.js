// Passes on what is typed into a note. Streamlit drops a field's last keys when its page is left at once, but it
// always sends the state of this component, which is on every page.

let send;

addEventListener("segsight-notes", ({ detail }) => send(detail));

export function mount({ setStateValue }) {
  send = (notes) => setStateValue("event", notes);
}

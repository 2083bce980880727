// The field for a reviewer's note. Streamlit's own would be replaced with each case, and lose the keys typed meanwhile.

import { element, style } from "./dom.js";

const REPORTED = 4; // Notes in each report, since Streamlit passes on only the last of several quick ones.
const input = element("input", { className: "note", ariaLabel: "Note", autocomplete: "off" });
const reports = new Map();
let subject;
let count = Date.now();
// What the field held when the user last did anything else, such as asking for the next case.
let settled = "";
let isTyping = false;

function report(text) {
  reports.delete(subject);
  reports.set(subject, { text, count: ++count });
  dispatchEvent(new CustomEvent("segsight-notes", { detail: Object.fromEntries([...reports].slice(-REPORTED)) }));
}

function settle(event) {
  if (event.composedPath().includes(input)) return;
  settled = input.value;
  isTyping = false;
}

for (const kind of ["pointerdown", "click", "keydown", "popstate"]) addEventListener(kind, settle, true);
input.onfocus = () => (isTyping = true);
input.oninput = () => report(input.value);
input.onkeydown = (event) => event.stopPropagation(); // Streamlit's shortcuts cannot tell that this is a field.

// What was put in just before the caret. If the earlier text was typed over, all of it is new.
function typedSinceSettled() {
  const { value, selectionEnd: end } = input;
  const start = end - (value.length - settled.length);
  const isInserted = start >= 0 && value.slice(0, start) + value.slice(end) === settled;
  return isInserted ? value.slice(start, end) : value;
}

// Keys that were typed after the user asked for another note are that one's, though the field still showed the last.
function changeTo(data) {
  let ahead = "";
  if (input.value !== settled) {
    ahead = typedSinceSettled().trimStart();
    report(settled);
  }
  subject = data.subject;
  const unsaved = reports.get(subject)?.count > data.count;
  settled = unsaved ? reports.get(subject).text : data.text;
  input.value = [settled, ahead].filter(Boolean).join(" ");
  if (ahead) report(input.value);
}

export function mount({ data, parentElement: root }) {
  if (input.parentNode !== root) {
    style(root);
    root.append(input);
    if (isTyping) input.focus();
  }
  input.placeholder = data.placeholder;
  if (data.subject !== subject) return changeTo(data);
  const unsaved = reports.get(subject)?.count > data.count;
  if (!unsaved && input.value !== data.text) input.value = settled = data.text; // Another tab has changed it.
}

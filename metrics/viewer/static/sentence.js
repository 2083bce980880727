// A line of text in which some words are buttons.

import { element, named, refill, style } from "./dom.js";

export async function mount({ data, parentElement: root, setTriggerValue }) {
  if (!root.line) {
    root.line = element("p", { className: "sentence" });
    root.loaded = style(root);
    root.append(root.line);
  }
  await root.loaded;
  const link = (text, target, at) => named(at, element("button", { onclick: () => setTriggerValue("event", target) }, text));
  refill(root.line, data.parts.map(([text, target], at) => (target === null ? text : link(text, target, at))));
}

// A list in which each row is a button.

import { element, style } from "./dom.js";

export async function mount({ data, parentElement: root, setTriggerValue }) {
  if (!root.list) {
    root.list = element("div", { className: "places" });
    root.loaded = style(root);
    root.append(root.list);
    import("./viewer.js"); // A click on a row leads to it.
  }
  await root.loaded;
  const [first, ...headings] = data.headings;
  const numbers = (cells) => cells.map((cell) => element("span", { className: "number" }, cell));
  const rows = data.rows.map(([title, detail, cells], row) =>
    !cells ? element("div", { className: "head part" }, title) : element(
      "button",
      { className: "place", ariaPressed: String(row === data.chosen), onclick: () => setTriggerValue("event", { row }) },
      element("span", {}, element("b", {}, title), detail && element("small", {}, detail)),
      ...numbers(cells),
    ),
  );
  root.list.style.cssText = `max-height: ${data.height}px; --columns: minmax(0, 1fr) ${"62px ".repeat(headings.length)}`;
  root.list.replaceChildren(element("div", { className: "head" }, element("span", {}, first), ...numbers(headings)), ...rows);
  const chosen = rows[data.chosen];
  const below = chosen && chosen.getBoundingClientRect().bottom - root.list.getBoundingClientRect().bottom;
  if (below > 0) root.list.scrollTop += below + 60;
}

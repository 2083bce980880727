// A list in which each row is a button.

import { element, named, refill, roving, style } from "./dom.js";

export async function mount({ data, parentElement: root, setTriggerValue }) {
  if (!root.list) {
    root.list = roving(element("div", { className: "places" }));
    root.loaded = style(root);
    root.append(root.list);
    import("./viewer.js"); // A click on a row leads to it.
  }
  await root.loaded;
  root.draw = () => draw(root, data, (row) => setTriggerValue("event", { row }));
  root.draw();
}

// The rows' positions, by the column that was clicked. Those with no value come last.
function sorted({ rows }, { column, sign }) {
  const order = rows.map((_, number) => number);
  if (column === undefined) return order;
  const compare = (a, b) => (typeof a === "string" ? a.localeCompare(b, undefined, { numeric: true }) : a - b);
  return order.sort((one, other) => {
    const [a, b] = [one, other].map((number) => rows[number].values[column] ?? null);
    return a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b);
  });
}

function heading(root, data, column) {
  const { column: by, sign } = root.sorting;
  const settings = { className: column ? "number" : "", title: data.hints[column] ?? "" };
  if (!data.rows[0]?.values) return element("span", settings, data.headings[column]);
  const onclick = () => {
    root.sorting = { column, sign: by === column ? -sign : 1 };
    root.draw();
  };
  const arrow = by !== column ? "" : sign > 0 ? " ↑" : " ↓";
  return named(`column ${column}`, element("button", { ...settings, onclick }, data.headings[column] + arrow));
}

// A long name breaks after an underscore before it breaks anywhere.
const breakable = (text) => text.split(/(?<=_)/).flatMap((piece) => [piece, element("wbr")]);

function cell(text, share) {
  const made = element("span", { className: share === undefined ? "number" : "number bar" }, text);
  if (share !== undefined) made.style.setProperty("--share", share);
  return made;
}

function row(data, { title, detail, cells, bars, flag }, number, send) {
  if (!cells) return element("div", { className: "head part" }, title);
  const settings = { className: "place", ariaPressed: String(number === data.chosen), tabIndex: -1, onclick: () => send(number) };
  const name = element("b", {}, flag && element("i", { title: flag, ariaLabel: flag }, "⚠"), ...breakable(title));
  const more = detail && element("small", {}, detail);
  return named(`row ${number}`, element("button", settings, element("span", {}, name, more), ...cells.map((text, at) => cell(text, bars?.[at]))));
}

function draw(root, data, send) {
  const { list } = root;
  root.sorting ??= {};
  const rows = data.rows.map((one, number) => row(data, one, number, send));
  list.className = `places ${data.look}`;
  list.style.setProperty("--count", data.headings.length - 1);
  const head = element("div", { className: "head" }, ...data.headings.map((_, column) => heading(root, data, column)));
  const ordered = sorted(data, root.sorting).map((number) => rows[number]);
  const stop = rows[data.chosen] ?? ordered.find((one) => one.tagName === "BUTTON");
  if (stop) stop.tabIndex = 0;
  refill(list, [head, ...ordered]);
  if (!rows[data.chosen] || data.chosen === root.chosen) return;
  root.chosen = data.chosen;
  const [inner, outer] = [stop, list].map((one) => one.getBoundingClientRect());
  if (inner.bottom > outer.bottom || inner.top < outer.top + head.clientHeight) list.scrollTop += inner.top - outer.top - outer.height / 2;
}

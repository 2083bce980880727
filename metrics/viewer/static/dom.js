// Building elements. Text always goes in as text.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

const sheet = fetch(import.meta.resolve("./viewer.css"))
  .then((response) => response.text())
  .then((text) => new CSSStyleSheet().replace(text));

export async function style(root) {
  root.adoptedStyleSheets = [await sheet];
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function number(value, decimals = 2) {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "–" : value > 0 ? "∞" : "−∞";
  return value.toFixed(decimals).replace(/^-(?=[0.]*$)/, "").replace("-", "−");
}

export const short = (value) => String(Number(value.toPrecision(4))).replace("-", "−");

// Size a canvas to its box, in device pixels. Returns its context, scaled so that drawing is in CSS pixels.
export function fitCanvas(canvas, width, height, alpha = true) {
  const ratio = window.devicePixelRatio || 1;
  const size = [width, height].map((length) => Math.max(Math.round(length * ratio), 1));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const context = canvas.getContext("2d", { alpha });
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  return context;
}

// Words on a picture, legible over anything.
export function label(context, text, x, y, textAlign, weight = 400) {
  Object.assign(context, { font: `${weight} 12px "Source Sans", sans-serif`, textAlign, textBaseline: "middle" });
  Object.assign(context, { lineWidth: 3, lineJoin: "round", strokeStyle: "#000b", fillStyle: "#f2f4f7" });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

// A long list of buttons is one stop for Tab, and the arrow keys move within it.
export function roving(list) {
  list.onkeydown = (event) => {
    const buttons = [...list.children].filter((child) => child.tagName === "BUTTON");
    const at = buttons.indexOf(event.target);
    const to = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0, End: buttons.length - 1 }[event.key];
    if (at < 0 || event.altKey || !buttons[to]) return;
    event.preventDefault();
    [event.target.tabIndex, buttons[to].tabIndex] = [-1, 0];
    buttons[to].focus();
  };
  return list;
}

// Replace an element's children. The keyboard's focus passes to the new element of the same `name`.
export function refill(parent, children) {
  const focused = parent.getRootNode().activeElement;
  const name = parent.contains(focused) && focused.dataset.name;
  parent.replaceChildren(...children);
  const heir = name && [...parent.querySelectorAll("[data-name]")].find((one) => one.dataset.name === name);
  if (heir) (heir.closest("details:not([open])")?.firstChild ?? heir).focus({ preventScroll: true });
}

export function named(name, made) {
  made.dataset.name = name;
  return made;
}

// As in "axial 84".
export const sliceName = (view, slice) => `${view.plane.letters.length ? view.plane.name.toLowerCase() : "slice"} ${view.numbered(slice)}`;

// Building elements. Text always goes in as text.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

const sheet = fetch(new URL("viewer.css", import.meta.url))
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

// What follows the pointer in a slice: the line to a point's partner, and the structure that a click would choose.

import { number, sliceName } from "./dom.js";
import { trace } from "./outlines.js";

const SNAP = 10; // How far from a point the pointer may be, in CSS pixels.

export function drawing(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function found(view, kind) {
  const layer = view.viewer.shown[view.pane].find((one) => one.kind === kind);
  const source = view.viewer.sources.get(layer?.source);
  return source?.ready ? { source, origin: layer.origin ?? [0, 0, 0] } : {};
}

// Beside a point, above or below it as is away from another, and inside the view.
function words(view, text, near, awayFrom = near) {
  const length = 6.2 * text.length;
  const x = near.x + 14 + length < view.width ? near.x + 14 : Math.max(near.x - 14 - length, 4);
  const y = Math.min(Math.max(near.y + (awayFrom.y >= near.y ? -12 : 22), 40), view.height - 30);
  return drawing("text", { x, y }, text);
}

function partnerLine(view, place, snap) {
  const { source, origin } = found(view, "partners");
  const { plane, matrix, viewer } = view;
  const voxelSize = [Math.abs(matrix.a), Math.abs(matrix.d)];
  const values = source?.nearest(plane, place.map((index, axis) => index - origin[axis]), voxelSize, snap);
  if (!values) return [];
  const [from, to] = [0, 3].map((first) => origin.map((shift, axis) => values[first + axis] + shift));
  const [tail, head] = [from, to].map((point) => view.toScreen(point));
  const isElsewhere = Math.abs(to[plane.across] - view.slice) > 0.5;
  const slice = isElsewhere ? `, to ${sliceName(view, Math.round(to[plane.across]))}` : "";
  const d = `M${tail.x} ${tail.y}L${head.x} ${head.y}M${head.x + 3} ${head.y}a3 3 0 1 1 0 -0.01`;
  return [
    drawing("path", { d, class: "casing" }),
    drawing("path", { d, class: isElsewhere ? "partner elsewhere" : "partner" }),
    words(view, `${number(values[6], 1)} ${viewer.scene.grid.unit}${slice}`, tail, head),
  ];
}

// Another structure at a place. The chosen one comes first where they overlap, and then the smallest.
export function structureAt(view, place) {
  const { source, origin } = found(view, "structures");
  const { viewer } = view;
  const parts = source?.at(place.map((index, axis) => Math.floor(index) - origin[axis])).map(({ part }) => part) ?? [];
  return parts.some((part) => part.key === viewer.scene.structure) ? undefined : parts[0];
}

function offer(view, place) {
  const part = structureAt(view, place);
  if (!part) return [];
  const { source, origin } = found(view, "structures");
  const { plane } = view;
  const steps = [];
  const path = Object.fromEntries(
    Object.entries({ moveTo: "M", lineTo: "L", quadraticCurveTo: "Q", closePath: "Z" }).map(([name, letter]) => [name, (...ends) => steps.push(letter + ends)]),
  );
  trace(path, source.cut(plane, view.slice - origin[plane.across]).filter((cut) => cut.part === part), "smooth", view.viewer.scene.rules.smoothing);
  const transform = view.matrix.translate(origin[plane.right], origin[plane.down]);
  const pointer = view.toScreen(place.map((index) => index - 0.5));
  return [drawing("path", { d: steps.join(""), transform, class: "offered" }), words(view, part.name, pointer)];
}

// Without a pointer, the large view follows the crosshair.
export function drawGuide(view) {
  const { viewer, pointer } = view;
  let parts = [];
  if (pointer) {
    const place = Object.assign([...pointer], { [view.plane.across]: view.slice });
    parts = partnerLine(view, place, SNAP);
    if (!parts.length) parts = offer(view, place);
  } else if (viewer.large.includes(view)) parts = partnerLine(view, viewer.cursor.map((index) => index + 0.5), 0);
  if (parts.length || view.guide.firstChild) view.guide.replaceChildren(...parts);
}

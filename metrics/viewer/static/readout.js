// The line that says what is at a voxel.

import { element, number, short } from "./dom.js";

export function readout(viewer, pane, voxel) {
  const { grid, hint } = viewer.scene;
  const items = [[grid.axes.length > 2 ? "Voxel" : "Pixel", grid.axes.map((axis) => voxel[axis] + (viewer.scene.numbering?.[axis] ?? 0)).join(", ")]];
  if (grid.affine) {
    const world = grid.affine.map((row) => row[3] + voxel.reduce((sum, place, axis) => sum + place * row[axis], 0));
    items.push(["RAS", `${world.map((value) => number(value, 1)).join(", ")} mm`]);
  }
  if (viewer.scene.panes.length > 1) items.push(["Under", viewer.scene.panes[pane].title]);
  for (const layer of viewer.shown[pane]) {
    const source = viewer.sources.get(layer.source);
    if (!layer.reads || !source?.ready) continue;
    const found = source.at(voxel.map((place, axis) => place - (layer.origin?.[axis] ?? 0)));
    const measured = ({ value }) => `${number(viewer.overlay.bar?.negative ? value : Math.abs(value))} ${grid.unit}`;
    const words = found.map((one) => (layer.kind === "image" ? short(one) : one.value === undefined ? one.part.name : measured(one)));
    if (words.length) items.push([layer.reads, words.join(", ")]);
  }
  const trouble = viewer.fetched.find((source) => source.error)?.error ?? (viewer.needed.some((source) => source.busy) && "Loading…");
  // A scene with a hint parks its crosshair in the corner, where there is nothing to read.
  if (hint && voxel === viewer.cursor && !voxel.some(Boolean)) items.splice(0, Infinity, [hint, ""]);
  const spans = items.map(([name, value]) => element("span", {}, element("em", {}, `${name} `), value));
  return [...spans, ...(trouble ? [element("span", { className: "trouble" }, trouble)] : [])];
}

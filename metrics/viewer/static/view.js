// One plane of one pane: where its voxels are on the screen, and drawing its layers there.

import { element, fitCanvas, label } from "./dom.js";
import { drawGuide, drawing } from "./guide.js";
import { PAINTERS } from "./painters.js";

export const BACKGROUND = "#0b0d10";
export const SMALL = 190; // A narrower view has fewer words.

export function growButton(view) {
  const title = "Enlarge this view, or show all alike";
  return element("button", { className: "grow", title, ariaLabel: title, tabIndex: -1, onclick: () => view.viewer.enlarge(view) }, "⤢");
}

export class View {
  cache = new Map();

  constructor(viewer, pane, plane) {
    Object.assign(this, { viewer, pane, plane, name: plane.name });
    this.canvas = element("canvas", { tabIndex: 0, role: "img", ariaLabel: `${plane.name || "The"} slice` });
    this.lines = ["upright", "level"].map((className) => element("i", { className }));
    this.guide = drawing("svg");
    this.slider = element("input", { type: "range", min: 0, tabIndex: -1, ariaLabel: `${plane.name} slice number` });
    const is3d = viewer.scene.grid.planes.length > 1;
    this.box = element("div", { className: is3d ? "view" : "view flat" }, this.canvas, ...this.lines, this.guide, ...(is3d ? [this.slider, growButton(this)] : []));
  }

  get camera() {
    return this.viewer;
  }

  get slice() {
    return this.viewer.cursor[this.plane.across];
  }

  // A slice's number in the reference's file.
  numbered(slice = this.slice) {
    return slice + (this.viewer.scene.numbering?.[this.plane.across] ?? 0);
  }

  // From voxel indices, where voxel u covers u to u + 1, to CSS pixels.
  get matrix() {
    const { centre, frame, zoom } = this.camera;
    const { scene } = this.viewer;
    const { right, down, flip_right, flip_down } = this.plane;
    const scale = zoom * Math.min(this.width / frame[right], this.height / frame[down]);
    const x = scale * scene.grid.spacing[right] * (flip_right ? -1 : 1);
    const y = scale * scene.grid.spacing[down] * (flip_down ? -1 : 1);
    return new DOMMatrix([x, 0, 0, y, this.width / 2 - x * centre[right], this.height / 2 - y * centre[down]]);
  }

  toScreen(voxel) {
    return this.matrix.transformPoint({ x: voxel[this.plane.right] + 0.5, y: voxel[this.plane.down] + 0.5 });
  }

  // The place under a pointer event, as fractional indices whose whole parts are the voxel's.
  placeOf(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const { x, y } = this.matrix.inverse().transformPoint({ x: event.clientX - left, y: event.clientY - top });
    return Object.assign([...this.viewer.cursor], { [this.plane.right]: x, [this.plane.down]: y });
  }

  measure() {
    [this.width, this.height] = [this.box.clientWidth, this.box.clientHeight];
  }

  placeCursor() {
    if (!this.width || !this.height) return;
    const { x, y } = this.toScreen(this.viewer.cursor);
    for (const line of this.lines) line.style.transform = `translate(${x}px, ${y}px)`;
    const last = String(this.viewer.scene.grid.shape[this.plane.across] - 1);
    if (this.slider.max !== last) this.slider.max = last;
    if (this.slider.valueAsNumber !== this.slice) this.slider.value = this.slice;
    drawGuide(this);
  }

  // Draws only if something in the picture has changed. The crosshair is not part of it.
  draw() {
    if (!this.width || !this.height) return;
    const { viewer, plane, matrix } = this;
    const state = [viewer.version, this.slice, this.width, this.height, matrix.a, matrix.e, matrix.f, this.stroke?.length].join();
    if (state === this.drawn) return;
    this.drawn = state;

    const context = fitCanvas(this.canvas, this.width, this.height, false);
    context.fillStyle = BACKGROUND;
    context.fillRect(0, 0, this.width, this.height);
    const used = new Map();
    const layers = viewer.shown[this.pane];
    for (const layer of viewer.hasImage ? layers : [{ kind: "field of view" }, ...layers]) {
      if (!(layer.kind in PAINTERS) || (layer.across ?? plane.across) !== plane.across) continue;
      const source = layer.source && viewer.sources.get(layer.source);
      if (layer.source && !source?.ready) continue;
      const origin = layer.origin ?? [0, 0, 0];
      const key = [layer.kind, layer.source, layer.tint].join();
      const keep = (settings, make) => {
        const old = used.get(key) ?? this.cache.get(key);
        const stamp = JSON.stringify([this.slice, source.version, settings]);
        used.set(key, old?.stamp === stamp ? old : { stamp, made: make(old?.made) });
        return used.get(key).made;
      };
      const cuts = () => source.cut(plane, this.slice - origin[plane.across]);
      context.save();
      PAINTERS[layer.kind]({ view: this, context, layer, source, keep, cuts, matrix: matrix.translate(origin[plane.right], origin[plane.down]) });
      context.restore();
    }
    this.cache = used;
    this.drawStroke(context, matrix);
    this.drawLabels(context, matrix);
  }

  drawStroke(context, matrix) {
    if (!this.stroke) return;
    const { colour, radius } = this.viewer.scene.brush;
    context.save();
    Object.assign(context, { strokeStyle: colour, lineWidth: 2 * radius * Math.abs(matrix.a), lineCap: "round", lineJoin: "round", globalAlpha: 0.5 });
    context.beginPath();
    for (const { x, y } of this.stroke.map((place) => this.toScreen(place))) context.lineTo(x, y);
    context.stroke();
    context.restore();
  }

  drawLabels(context, matrix) {
    const { width, height, plane } = this;
    const { grid, panes } = this.viewer.scene;
    const is3d = grid.planes.length > 1;
    const write = (...text) => label(context, ...text);
    const isSmall = is3d && width < SMALL;
    const places = [[10, height / 2], [width - 10, height / 2], [width / 2, 11], [width / 2, height - (is3d ? 20 : 10)]];
    plane.letters.slice(0, isSmall ? 3 : 4).forEach((letter, edge) => write(letter, ...places[edge], "center", 600));
    const title = !isSmall && panes[this.pane].title;
    if (title) write(title, 8, 11, "left", 600);
    if (is3d) write(`${isSmall && plane.letters.length ? plane.name.slice(0, 3) : plane.name} ${this.numbered()}`, isSmall ? 5 : 8, title ? 26 : 11, "left");
    this.viewer.scaleBar(context, width, height - (is3d ? 18 : 10), Math.abs(matrix.a) / grid.spacing[plane.right]);
  }
}

// One plane of one pane: where its voxels are on the screen, and drawing its layers there.

import { clamp, element, fitCanvas, short } from "./dom.js";
import { colourTable, imageRaster, outline, sparseRaster } from "./rasters.js";

const BACKDROP = "#0b0d10";
const NO_IMAGE = "#262b33";
const GRID_LINES = 26;
const CHECKER = 8; // Squares across the picture.

export class View {
  cache = new Map();

  constructor(viewer, pane, plane) {
    Object.assign(this, { viewer, pane, plane });
    this.canvas = element("canvas", { tabIndex: 0, role: "img", ariaLabel: `${plane.name || "The"} slice` });
    this.lines = ["upright", "level"].map((className) => element("i", { className }));
    this.slider = element("input", { type: "range", min: 0, ariaLabel: `${plane.name} slice number` });
    this.grow = element("button", { className: "grow", title: "Enlarge this view, or show all alike" }, "⤢");
    const is3d = viewer.scene.grid.planes.length > 1;
    this.box = element("div", { className: "view" }, this.canvas, ...(is3d ? [...this.lines, this.slider, this.grow] : []));
  }

  get slice() {
    return this.viewer.cursor[this.plane.across];
  }

  // From voxel indices, where voxel u covers u to u + 1, to CSS pixels.
  get matrix() {
    const { centre, frame, zoom, scene } = this.viewer;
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
  }

  // Draws only if something in the picture has changed. The crosshair is not part of it.
  draw(layers) {
    if (!this.width || !this.height) return;
    const { viewer, plane, matrix } = this;
    const state = [viewer.version, this.slice, this.width, this.height, matrix.a, matrix.e, matrix.f, this.stroke?.length].join();
    if (state === this.drawn) return;
    this.drawn = state;

    const context = fitCanvas(this.canvas, this.width, this.height, false);
    context.fillStyle = BACKDROP;
    context.fillRect(0, 0, this.width, this.height);
    const used = new Map();
    for (const layer of viewer.hasImage ? layers : [{ kind: "field of view" }, ...layers]) {
      if (layer.across !== undefined && layer.across !== plane.across) continue;
      const source = layer.source && viewer.sources.get(layer.source);
      if (layer.source && !source?.ready) continue;
      const origin = layer.origin ?? [0, 0, 0];
      const key = [layer.kind, layer.source, layer.colour, layer.tint].join();
      const keep = (settings, make) => {
        const old = this.cache.get(key);
        const stamp = JSON.stringify([this.slice, source.version, settings]);
        used.set(key, old?.stamp === stamp ? old : { stamp, made: make(old?.made) });
        return used.get(key).made;
      };
      const cuts = () => source.cut(plane, this.slice - origin[plane.across]);
      context.save();
      PAINTERS[layer.kind]?.({ view: this, context, layer, source, keep, cuts, matrix: matrix.translate(origin[plane.right], origin[plane.down]) });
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
    const write = (text, x, y, textAlign, weight = 400) => label(context, text, x, y, textAlign, weight);
    const places = [[10, height / 2], [width - 10, height / 2], [width / 2, 11], [width / 2, height - (is3d ? 20 : 10)]];
    plane.letters.forEach((letter, edge) => write(letter, ...places[edge], "center", 600));
    const title = panes[this.pane].title;
    if (title) write(title, 8, 11, "left", 600);
    if (is3d) write(`${plane.name} ${this.slice}`, 8, title ? 26 : 11, "left");

    const perUnit = Math.abs(matrix.a) / grid.spacing[plane.right];
    const room = width / 5 / perUnit;
    const power = 10 ** Math.floor(Math.log10(room));
    const length = power * [5, 2, 1].find((step) => step * power <= room);
    const base = height - (is3d ? 18 : 10);
    context.fillStyle = "#000a";
    context.fillRect(7, base - 1, length * perUnit + 2, 4);
    context.fillStyle = "#fff";
    context.fillRect(8, base, length * perUnit, 2);
    write(`${short(length)} ${grid.unit}`, 8, base - 9, "left");
  }
}

function label(context, text, x, y, textAlign, weight) {
  Object.assign(context, { font: `${weight} 12px "Source Sans", sans-serif`, textAlign, textBaseline: "middle" });
  Object.assign(context, { lineWidth: 3, lineJoin: "round", strokeStyle: "#000b", fillStyle: "#f2f4f7" });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

function place(context, matrix, made, smooth) {
  if (!made) return;
  context.save();
  context.transform(matrix.a, 0, 0, matrix.d, matrix.e, matrix.f);
  context.imageSmoothingEnabled = smooth;
  context.drawImage(made.canvas, ...made.place);
  context.restore();
}

// Confine a second image to its part of the picture.
function reveal(view, context, blend) {
  const { width, height, viewer } = view;
  context.beginPath();
  if (blend === "swipe") {
    const { x } = view.toScreen(viewer.cursor);
    context.rect(x, 0, width - x, height);
  } else if (blend === "flicker") {
    if (viewer.flicker) context.rect(0, 0, width, height);
  } else {
    const side = Math.ceil(Math.max(width, height) / CHECKER);
    for (let row = 0; row < CHECKER; row++) {
      for (let column = row % 2; column < CHECKER; column += 2) context.rect(column * side, row * side, side, side);
    }
  }
  context.clip();
}

const PAINTERS = {
  "field of view"({ view, context, matrix }) {
    const { shape } = view.viewer.scene.grid;
    const [width, height] = [shape[view.plane.right], shape[view.plane.down]];
    context.transform(matrix.a, 0, 0, matrix.d, matrix.e, matrix.f);
    context.beginPath();
    context.rect(0, 0, width, height);
    context.fillStyle = NO_IMAGE;
    context.fill();
  },

  image({ view, context, layer, source, keep, matrix }) {
    const { viewer, plane, slice } = view;
    const { shape } = viewer.scene.grid;
    const corners = [[0, 0], [view.width, view.height]].map(([x, y]) => matrix.inverse().transformPoint({ x, y }));
    const [xs, ys] = ["x", "y"].map((axis) => corners.map((corner) => corner[axis]).sort((a, b) => a - b));
    const visible = [xs[0], ys[0], xs[1], ys[1]].map(Math.floor);
    const range = layer.window ?? viewer.window;
    const dim = viewer.overlay.dim && !layer.colours;
    const colours = layer.colours ?? ["#000000", layer.tint ?? (dim ? "#b4b4b4" : "#ffffff")];
    const grey = Boolean(dim || layer.tint);
    const made = keep([range, colours, visible], (old) =>
      source.blocks(plane, slice, shape).map((block, number) =>
        imageRaster(block, plane, slice, range, colourTable(colours), grey, visible, old?.[number]),
      ),
    );
    if (layer.blend === "add") context.globalCompositeOperation = "lighter";
    else if (layer.blend) reveal(view, context, layer.blend);
    context.globalAlpha = layer.opacity ?? 1;
    for (const block of made) place(context, matrix, block, !layer.colours);
  },

  fill({ context, layer, source, keep, cuts, matrix }) {
    context.globalAlpha = layer.opacity ?? 0.55;
    place(context, matrix, keep([], (old) => sparseRaster(source, cuts(), layer.colour, old)), false);
  },

  field({ view, context, source, keep, cuts, matrix }) {
    const { colours, signed } = view.viewer.overlay.bar;
    const [low, high] = view.viewer.span;
    const shade = { table: colourTable(colours), low, high, signed };
    place(context, matrix, keep([colours, low, high], (old) => sparseRaster(source, cuts(), shade, old)), false);
  },

  outline({ view, context, layer, keep, cuts, matrix }) {
    const ends = keep([], () => outline(cuts()));
    const { a, d, e, f } = matrix;
    // Over a heat map, a line leaves room for the voxels that it runs beside.
    const room = view.viewer.overlay.dim && layer.contour ? Math.min(Math.abs(a), Math.abs(d)) / 8 : 1;
    const width = layer.width * clamp(room, 0.3, 1);
    context.fillStyle = layer.colour;
    // Rectangles fill several times faster than a path of as many strokes.
    for (let at = 0; at < ends.length; at += 4) {
      const [x, y] = [a * ends[at] + e, d * ends[at + 1] + f];
      const [across, down] = [a * ends[at + 2] + e - x, d * ends[at + 3] + f - y];
      context.fillRect(x + Math.min(across, 0) - width / 2, y + Math.min(down, 0) - width / 2, Math.abs(across) + width, Math.abs(down) + width);
    }
  },

  // The grid's lines, each point moved by the displacement that the source holds for it.
  grid({ view, context, layer, source, keep, matrix }) {
    const { plane, slice, viewer } = view;
    const { shape, spacing } = viewer.scene.grid;
    const lines = keep([], () => {
      const block = source.blocks(plane, slice, shape).at(-1);
      const { data, start, step, strides } = block;
      const depth = Math.min(Math.round((slice - start[plane.across]) / step[plane.across]), block.shape[plane.across] - 1);
      const gap = Math.max(...[plane.right, plane.down].map((axis) => shape[axis] * spacing[axis])) / GRID_LINES;
      const path = new Path2D();
      for (const [along, apart] of [[plane.right, plane.down], [plane.down, plane.right]]) {
        for (let line = 0; line < block.shape[apart]; line += Math.max(Math.round(gap / spacing[apart] / step[apart]), 1)) {
          for (let point = 0, down = false; point < block.shape[along]; point++) {
            const at = depth * strides[plane.across] + line * strides[apart] + point * strides[along];
            const [x, y] = [plane.right, plane.down].map((axis) => start[axis] + (axis === along ? point : line) * step[axis] + 0.5 + data[at + axis]);
            path[down ? "lineTo" : "moveTo"](x, y);
            down = !Number.isNaN(x);
          }
        }
      }
      return path;
    });
    const path = new Path2D();
    path.addPath(lines, matrix);
    Object.assign(context, { strokeStyle: layer.colour, lineWidth: 0.9 }).stroke(path);
  },

  // Arrows from one place to another. Those that start in other slices are left out.
  arrows({ view, context, layer }) {
    const { across } = view.plane;
    for (const [from, to, text] of layer.arrows) {
      if (Math.abs(from[across] - view.slice) > (layer.reach?.[across] ?? 0.5)) continue;
      const [tail, head] = [from, to].map((place) => view.toScreen(place));
      const angle = Math.atan2(head.y - tail.y, head.x - tail.x);
      const barb = Math.min(6, Math.hypot(head.y - tail.y, head.x - tail.x) / 2);
      const path = new Path2D(`M${tail.x} ${tail.y}L${head.x} ${head.y}`);
      for (const turn of [-0.5, 0.5]) {
        path.moveTo(head.x, head.y);
        path.lineTo(head.x - barb * Math.cos(angle + turn), head.y - barb * Math.sin(angle + turn));
      }
      path.moveTo(tail.x, tail.y);
      path.arc(tail.x, tail.y, text ? 2.5 : 1, 0, 2 * Math.PI);
      for (const [strokeStyle, lineWidth] of [["#000a", 3.5], [layer.colour, 1.6]]) {
        Object.assign(context, { strokeStyle, lineWidth }).stroke(path);
      }
      if (text) label(context, text, tail.x + 6, tail.y - 10, "left", 400);
    }
  },
};

// A cohort's errors on one shape: a view that turns, and the standard views, which turn it to themselves.

import { element, fitCanvas, label, short, style } from "./dom.js";
import { channels, raster } from "./rasters.js";
import { paintSurface, project, rasterise, vertexAt } from "./shading.js";
import { Meshes } from "./sources.js";
import { BACKGROUND } from "./view.js";

const PIXELS = { still: 900_000, turning: 200_000 }; // The most that are shaded for one picture.
const TURNS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

export async function mount({ data, parentElement: root, setTriggerValue }) {
  root.loaded ??= style(root);
  await root.loaded;
  root.shape ??= new Shape(root);
  root.shape.send = (vertex) => setTriggerValue("event", { vertex });
  root.shape.show(data);
}

// Two of a view's rows, turned in their plane.
function turned(rows, axis, angle) {
  const mixed = (one, other, sign) => rows[one].map((part, at) => Math.cos(angle) * part + sign * Math.sin(angle) * rows[other][at]);
  return rows.with(axis, mixed(axis, 2, 1)).with(2, mixed(2, axis, -1));
}

class Shape {
  constructor(root) {
    this.canvas = element("canvas", { tabIndex: 0, role: "img", ariaLabel: "The shape in 3D. The arrow keys turn it, and Enter chooses its middle." });
    this.sides = element("div", { className: "sides" });
    this.bar = element("div", { className: "bar" });
    this.box = element("div", { className: "shape" }, element("div", { className: "view solid" }, this.canvas), this.sides, this.bar);
    this.box.shape = this;
    root.append(this.box);
    new ResizeObserver(() => this.drawAll()).observe(this.box);
    this.listen();
  }

  get mesh() {
    return this.source?.meshes?.[0];
  }

  show(data) {
    if (data.shape !== this.data?.shape) this.rows = null;
    const isNew = data.source !== this.data?.source;
    this.data = data;
    if (!isNew) return this.draw();
    this.box.ariaBusy = "true";
    this.source?.stopper.abort();
    this.source = new Meshes(data.source, () => this.drawAll());
    const side = (view) => element("button", { className: "view", ariaLabel: view.name, onclick: () => this.turnTo(view.rows) }, element("canvas"));
    this.sides.replaceChildren(...data.views.map(side));
    const colours = element("i", { style: `background: linear-gradient(90deg, ${data.bar.colours.join()})` });
    this.bar.replaceChildren(short(data.bar.span[0]), colours, short(data.bar.span[1]), element("span", {}, data.bar.label));
  }

  turnTo(rows) {
    this.rows = rows;
    this.draw();
  }

  // The middle of the mesh, and how far it reaches from there.
  measure() {
    const { places } = this.mesh;
    const [low, high] = [Array(3).fill(Infinity), Array(3).fill(-Infinity)];
    places.forEach((place, at) => ([low[at % 3], high[at % 3]] = [Math.min(low[at % 3], place), Math.max(high[at % 3], place)]));
    this.centre = low.map((end, axis) => (end + high[axis]) / 2);
    this.reach = 0;
    for (let at = 0; at < places.length; at += 3) this.reach = Math.max(this.reach, Math.hypot(...this.centre.map((middle, axis) => places[at + axis] - middle)));
  }

  // Of the standard views, a little turned, the one in which the chosen place is best seen.
  facing() {
    const { mesh, data } = this;
    const merit = (rows) => {
      const shaded = this.cover(rows, 160, 160);
      return dot(rows[2], mesh.normals.subarray(3 * data.vertex)) + (this.isVisible(shaded) ? 2 : 0);
    };
    const merits = data.views.map(({ rows }, number) => merit(rows) + (number ? 0 : 0.9));
    return turned(turned(data.views[merits.indexOf(Math.max(...merits))].rows, 0, 0.25), 1, 0.2);
  }

  cover(rows, width, height) {
    const scale = (0.49 * Math.min(width, height)) / this.reach;
    const projected = project(this.mesh, { rows, scale, shift: [width / 2, height / 2, 0].map((middle, axis) => middle - scale * dot(rows[axis], this.centre)) });
    return { projected, covered: rasterise(this.mesh, projected, width, height), width, height, scale };
  }

  isVisible({ projected, covered, width, scale }) {
    const [x, y, depth] = projected.onScreen.subarray(3 * this.data.vertex);
    const pixel = Math.floor(y) * width + Math.floor(x);
    return covered.nearest[pixel] < 0 || depth > covered.depths[pixel] - 0.06 * scale * this.reach;
  }

  paint(canvas, rows, pixels) {
    const { clientWidth, clientHeight } = canvas.parentElement;
    const detail = Math.min(Math.sqrt(pixels / (clientWidth * clientHeight)), 2);
    const shaded = this.cover(rows, Math.ceil(clientWidth * detail), Math.ceil(clientHeight * detail));
    const picture = raster(null, shaded.width, shaded.height, (words) => {
      const bytes = new Uint8ClampedArray(words.buffer);
      bytes.set([...channels(BACKGROUND), 255]);
      words.fill(words[0]);
      paintSurface(bytes, this.mesh, shaded.projected, shaded.covered, (colour) => colour);
    });
    const context = fitCanvas(canvas, clientWidth, clientHeight, false);
    context.drawImage(picture.canvas, 0, 0, shaded.width / detail, shaded.height / detail);
    return { ...shaded, detail, context, clientWidth, clientHeight };
  }

  drawAll() {
    if (this.source?.error) this.bar.replaceChildren(this.source.error);
    if (!this.mesh || !this.box.clientHeight) return;
    this.measure();
    this.rows ??= this.facing();
    this.data.views.forEach(({ name, rows, ends }, number) => {
      const { context, clientWidth: width, clientHeight: height } = this.paint(this.sides.children[number].firstChild, rows, PIXELS.turning / 3);
      label(context, name, 5, 10, "left", 600);
      ends.slice(0, 2).forEach((end, side) => label(context, end, side ? width - 8 : 8, height / 2, "center"));
      label(context, ends[3], width / 2, height - 7, "center");
    });
    this.draw();
    this.box.ariaBusy = "false";
  }

  draw() {
    if (!this.mesh || !this.rows || !this.box.clientHeight) return;
    const shaded = (this.shaded = this.paint(this.canvas, this.rows, PIXELS[this.isTurning ? "turning" : "still"]));
    const { context, detail, clientWidth: width, clientHeight: height } = shaded;
    const [x, y] = shaded.projected.onScreen.subarray(3 * this.data.vertex);
    const ring = new Path2D();
    ring.arc(x / detail, y / detail, 9, 0, 2 * Math.PI);
    context.setLineDash(this.isVisible(shaded) ? [] : [3, 3]);
    for (const [strokeStyle, lineWidth] of [["#000a", 4], ["#fff", 2]]) Object.assign(context, { strokeStyle, lineWidth }).stroke(ring);
    context.setLineDash([]);
    this.data.letters.forEach((ends, axis) => {
      const [right, down] = [this.rows[0][axis], this.rows[1][axis]];
      Object.assign(context, { strokeStyle: "#aab4c0", lineWidth: 1 }).stroke(new Path2D(`M${width - 36} ${height - 36}l${20 * right} ${20 * down}`));
      if (Math.hypot(right, down) > 0.5) label(context, ends[1], width - 36 + 28 * right, height - 36 + 28 * down, "center", 600);
    });
    const length = (this.data.ruler * shaded.scale) / detail;
    Object.assign(context, { fillStyle: "#fff" }).fillRect(10, height - 12, length, 2);
    label(context, `${short(this.data.ruler)} ${this.data.unit}`, 10, height - 22, "left");
  }

  choose(x, y) {
    const { covered, detail, width } = this.shaded ?? {};
    const pixel = Math.floor(y * detail) * width + Math.floor(x * detail);
    if (covered?.nearest[pixel] >= 0) this.send(vertexAt(this.mesh, covered, pixel));
  }

  listen() {
    const { canvas } = this;
    const turn = (right, down) => this.rows && this.turnTo(turned(turned(this.rows, 0, right), 1, down));
    let pressed = null;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      pressed = event;
    };
    canvas.onpointermove = (event) => {
      if (!pressed) return;
      const [right, down] = [event.clientX - pressed.clientX, event.clientY - pressed.clientY];
      this.isTurning ||= Math.hypot(right, down) > 3;
      if (!this.isTurning) return;
      pressed = event;
      turn(right / 120, down / 120);
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      if (pressed && !this.isTurning) this.choose(event.offsetX, event.offsetY);
      [pressed, this.isTurning] = [null, false];
      this.draw();
    };
    canvas.onkeydown = (event) => {
      if (event.altKey) return;
      if (event.key in TURNS) turn(...TURNS[event.key].map((way) => way / 4));
      else if (event.key === "Enter") this.choose(canvas.clientWidth / 2, canvas.clientHeight / 2);
      else return;
      event.preventDefault();
    };
  }
}

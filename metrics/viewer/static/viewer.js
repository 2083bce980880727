// The viewer's state: the scene that Python sent, the crosshair, and the user's choices. It only draws.

import { clamp, element, label, short, style } from "./dom.js";
import { drawLegend } from "./legend.js";
import { listen } from "./pointer.js";
import { colouring } from "./rasters.js";
import { readout } from "./readout.js";
import { Sheet } from "./sheet.js";
import { Solid } from "./solid.js";
import { Dense, Meshes, Sparse } from "./sources.js";
import { fillToolbar } from "./toolbar.js";
import { View } from "./view.js";

const FLICKER_MS = 600;
const ALIKE = "alike"; // In place of the large view's name.
const LEAST_PANE = 400; // Side by side, a narrower one has only its large view.
const SOURCES = { image: Dense, grid: Dense, vectors: Dense, mesh: Meshes };
const LATER = ["mesh", "partners", "structures"]; // The first picture does not wait for these.
const memories = new Map(); // What each viewer's user chose, which outlives a change of page.

export async function mount({ data, parentElement: root, setTriggerValue }) {
  root.viewer ??= new Viewer(root, data.key);
  root.viewer.send = (event) => setTriggerValue("event", event);
  await root.viewer.styled;
  root.viewer.show(data);
}

class Viewer {
  sources = new Map();
  views = [];
  version = 0;
  swapped = false;

  constructor(root, key) {
    if (!memories.has(key)) memories.set(key, { choices: { plane: null } });
    this.memory = memories.get(key);
    this.choices = this.memory.choices;
    this.toolbar = element("div", { className: "toolbar" });
    this.panes = element("div", { className: "panes" });
    this.legend = element("canvas", { className: "legend", role: "img" });
    this.readout = element("div", { className: "readout" });
    this.box = element("div", { className: "viewer" }, this.toolbar, this.panes, this.legend, this.readout);
    this.box.viewer = this;
    this.styled = Promise.all([style(root), document.fonts.ready]);
    root.append(this.box);
    this.sizes = new ResizeObserver(() => (this.box.isConnected ? this.scene && this.resize() : this.stop()));
    this.sizes.observe(this.panes);
    this.stopper = new AbortController();
    addEventListener("keydown", (event) => this.stepOn(event), { signal: this.stopper.signal });
  }

  stop() {
    this.sizes.disconnect();
    clearInterval(this.flickering);
    for (const { stopper } of [this, ...this.sources.values()]) stopper.abort();
  }

  stepOn(event) {
    const isTyping = event.composedPath()[0].matches?.("input:not([type=range], [type=radio], [type=checkbox]), textarea");
    if (event.ctrlKey || event.metaKey || event.altKey || isTyping || !this.scene?.structure || !this.box.isConnected) return;
    const { all, shown } = this.scene.frames ?? {};
    const way = { ",": -1, ".": 1 }[event.key];
    if (event.key?.toLowerCase() === "f") this.send({ step: event.shiftKey ? -1 : 1 });
    else if (way && all?.length > 1) this.showFrame(all.at((all.indexOf(this.wantedFrame ?? shown) + way) % all.length));
  }

  showFrame(frame) {
    this.wantedFrame = frame;
    this.send({ frame });
  }

  show(scene) {
    const text = JSON.stringify({ ...scene, enclosed: null });
    if (text === this.text && !scene.brush) return;
    const layout = (one) => JSON.stringify([one?.grid.planes, one?.panes.length, Boolean(one?.structure)]);
    const [rebuild, isFirst] = [layout(scene) !== layout(this.scene), !this.scene];
    Object.assign(this, { scene, text }, isFirst && this.memory.place);
    if (scene.identity !== this.identity) this.window = Object.values(scene.windows ?? {})[0] ?? [0, 1];
    this.identity = scene.identity;
    if (scene.focus.visit !== this.visit) this.arrive(isFirst);
    // A click in the toolbar shows at once, and comes back in a later scene.
    const chosen = JSON.stringify(scene.chosen);
    if (isFirst || chosen !== this.chosen) Object.assign(this.choices, scene.chosen);
    this.chosen = chosen;
    if (rebuild) this.build();
    this.refresh();
  }

  // A structure that was chosen by a click on it appears where it was clicked, and another frame where the last one was.
  arrive(isFirst) {
    const { focus, grid, structure } = this.scene;
    const stays = (structure && structure === this.picked) || this.wantedFrame !== undefined;
    if (this.wantedFrame === this.scene.frames?.shown || !this.scene.frames?.all.length) this.wantedFrame = undefined;
    Object.assign(this, { visit: focus.visit, camera: null, swapped: false, picked: null });
    // A list that has just been chosen from would take the viewer's keys for typing.
    if (!isFirst && document.activeElement?.matches("[role=combobox][aria-expanded=false]")) this.large?.[0]?.canvas?.focus({ preventScroll: true });
    if (stays) return;
    this.cursor = focus.voxel.map((place, axis) => clamp(place, 0, grid.shape[axis] - 1));
    Object.assign(this, this.framed(focus.box), { opened: focus.plane });
    if (!isFirst && this.box.getBoundingClientRect().top < 0) this.box.scrollIntoView({ block: "end", behavior: "smooth" });
  }

  build() {
    const { grid, panes, structure } = this.scene;
    const slices = panes.map((_, pane) => grid.planes.map((plane) => new View(this, pane, plane)));
    this.slices = slices.flat();
    this.slices.forEach(listen);
    const wholes = (pane) => (structure && grid.planes.length > 1 ? [new Solid(this, pane), new Sheet(this, pane)] : []);
    const byPane = slices.map((views, pane) => [...views, ...wholes(pane)]);
    this.views = byPane.flat();
    this.panes.replaceChildren(...byPane.map((views) => element("div", { className: "pane" }, ...views.map((view) => view.box))));
  }

  // The small views go beside the large one or below it, whichever leaves it larger.
  arrange() {
    const { planes } = this.scene.grid;
    const { choices } = this;
    if (choices.pane === null || planes.some(({ name }) => name === choices.pane)) choices.plane = choices.pane;
    this.plane = planes.find(({ name }) => name === choices.plane) ?? planes[this.opened];
    const isOffered = choices.pane === ALIKE || this.views.some(({ name }) => name === choices.pane);
    const name = isOffered && planes.length > 1 ? choices.pane : this.plane.name;
    this.large = this.views.filter((view) => view.name === name);
    const width = this.panes.clientWidth / this.scene.panes.length;
    const isAlone = name !== ALIKE && width < LEAST_PANE && this.scene.panes.length > 1;
    for (const view of this.views) {
      view.box.classList.toggle("enlarged", view.name === name);
      view.box.hidden = (isAlone || view instanceof Sheet) && view.name !== name;
    }
    const count = this.views.filter((view) => view.pane === 0 && !view.box.hidden).length;
    const isWide = width >= this.panes.clientHeight;
    this.panes.dataset.layout = count === 1 ? "single" : `${name === ALIKE ? "equal" : "large"} ${isWide ? "wide" : "tall"}`;
    this.panes.style.setProperty("--small", count - 1);
  }

  enlarge(view) {
    if (this.scene.grid.planes.length > 1) this.choose("pane", this.large.includes(view) ? ALIKE : view.name);
  }

  choose(name, value) {
    this.choices[name] = value;
    if (name === "overlay") (this.memory.latest ??= {})[this.overlay.group?.[0]] = this.overlay.name;
    this.refresh();
    const { overlay, scope, contours, pane } = this.choices;
    this.send({ chosen: { overlay, scope, contours, pane } });
  }

  // The crosshair, on the grid on which the first method was scored.
  get scoredVoxel() {
    const { origin } = this.shown[0].find((layer) => layer.origin);
    return this.cursor.map((place, axis) => place - origin[axis]);
  }

  pick(structure) {
    this.picked = structure;
    this.send({ structure, voxel: this.scoredVoxel });
  }

  placeFigure() {
    this.picked = this.scene.structure;
    this.send({ voxel: this.scoredVoxel, plane: this.plane.name, window: this.window });
  }

  swapSides() {
    this.swapped = !this.swapped;
    this.draw();
  }

  // After any change of what is shown: fetch what is missing, and forget what the scene no longer has.
  refresh() {
    const { scene, choices } = this;
    const layers = scene.panes.flatMap((pane) => pane.layers);
    this.overlay = scene.overlays.find(({ name }) => name === choices.overlay) ?? scene.overlays[0];
    this.scope = layers.some((layer) => layer.scope === "all") ? (choices.scope ?? scene.scope ?? "one") : "one";
    this.hasImage = layers.some((layer) => layer.kind === "image");
    const isShown = (layer) =>
      (layer.overlays?.includes(this.overlay.name) ?? true) && (layer.scope ?? this.scope) === this.scope && (!layer.contour || choices.contours);
    this.shown = scene.panes.map((pane) => pane.layers.filter(isShown));
    const present = new Set(layers.map((layer) => layer.source));
    for (const [address, source] of this.sources) {
      if (!present.has(address) && this.sources.delete(address)) source.stopper.abort();
    }
    this.fetch(this.shown.flat().filter((layer) => !LATER.includes(layer.kind)), () => this.arrived());
    clearInterval(this.flickering);
    if (this.shown.flat().some((layer) => layer.blend === "flicker")) {
      this.flickering = setInterval(() => this.repaint((this.flicker = !this.flicker)), FLICKER_MS);
    }
    this.resize();
  }

  fetch(layers, done) {
    for (const { kind, source } of layers) {
      if (source && !this.sources.has(source)) this.sources.set(source, new (SOURCES[kind] ?? Sparse)(source, done, this.scene.enclosed?.[source]));
    }
  }

  get needed() {
    return this.shown.flat().filter((layer) => layer.source && !LATER.includes(layer.kind)).map((layer) => this.sources.get(layer.source));
  }

  get fetched() {
    return this.shown.flat().map((layer) => this.sources.get(layer.source)).filter(Boolean);
  }

  get isComplete() {
    return this.shown.flat().every((layer) => !layer.source || this.sources.get(layer.source)?.ready);
  }

  arrived() {
    clearTimeout(this.waiting);
    // Layers that arrive together appear together, so that a new scene does not flash.
    if (this.needed.every((source) => source.ready || source.error)) this.repaint();
    else this.waiting = setTimeout(() => this.repaint(), 250);
  }

  resize() {
    this.width = this.box.clientWidth;
    fillToolbar(this);
    this.arrange();
    for (const view of this.views) view.measure();
    this.box.dataset.ready = "";
    this.arrived();
  }

  repaint() {
    const { bar, keys } = this.overlay;
    const fields = this.shown.flat().filter((layer) => layer.kind === "field" || layer.kind === "glow");
    const peak = Math.max(0, ...fields.map((layer) => this.sources.get(layer.source).peak ?? 0));
    const [low, high] = bar?.span ?? [0, 1];
    this.span = [low, bar?.grows ? Math.max(high, peak) : high];
    this.colourOf = bar && colouring(bar, this.span);
    const isClipped = peak > this.span[1] * (1 + 1e-6) || fields.some((layer) => this.sources.get(layer.source).isBoundless);
    const isFree = ([colour]) => !keys.some(([taken]) => taken === colour);
    const contours = this.shown.flat().some((layer) => layer.contour) ? this.scene.contourKeys.filter(isFree) : [];
    const marks = this.shown[0].filter((layer) => layer.key).map((layer) => [layer.colour, layer.key]);
    drawLegend(this.legend, this.width, [...contours, ...keys, ...marks], bar, this.span, isClipped);
    this.version++;
    this.draw();
    this.read();
    if (!this.needed.every((source) => source.ready)) return;
    this.box.dataset.ready = this.visit;
    this.fetch(this.shown.flat(), () => {
      this.draw();
      this.read();
    });
  }

  draw() {
    if (!this.span) return;
    if (this.shown.flat().some((layer) => layer.blend === "swipe")) this.version++;
    for (const view of this.views) view.draw();
    // Only now, because text on a canvas makes the browser work out every pending change of style.
    for (const view of this.slices) view.placeCursor();
    const { identity, visit, cursor, centre, frame, zoom, opened, window } = this;
    this.memory.place = { identity, visit, cursor, centre, frame, zoom, opened, window };
    // Full detail waits until the rest of the page has had its turn.
    clearTimeout(this.refining);
    this.refining = setTimeout(() => this.needed.forEach((source) => source.refine?.(this.cursor, this.scene.grid.shape)), 150);
  }

  // The camera that shows a box.
  framed([start, stop]) {
    const { spacing } = this.scene.grid;
    return {
      frame: start.map((first, axis) => (stop[axis] - first) * spacing[axis]),
      centre: start.map((first, axis) => (first + stop[axis]) / 2),
      zoom: 1,
    };
  }

  fit() {
    const { frame, centre, zoom, scene } = this;
    const home = this.framed(scene.focus.home);
    const isHome = JSON.stringify({ frame, centre, zoom }) === JSON.stringify(home);
    Object.assign(this, isHome ? this.framed([[0, 0, 0], scene.grid.shape]) : home);
    this.draw();
  }

  moveTo(voxel, pane, pointer) {
    this.cursor = voxel.map((place, axis) => clamp(place, 0, this.scene.grid.shape[axis] - 1));
    this.draw();
    this.read(pane, pointer);
  }

  // The same, and the views follow if it is out of their sight.
  reveal(voxel, pane) {
    const { spacing } = this.scene.grid;
    this.centre = this.centre.map((middle, axis) => {
      const reach = (0.47 * this.frame[axis]) / spacing[axis] / this.zoom;
      return clamp(middle, voxel[axis] + 0.5 - reach, voxel[axis] + 0.5 + reach);
    });
    this.moveTo(voxel, pane);
  }

  setWindow(level, width) {
    if (!(width > 0) || !Number.isFinite(level)) return;
    this.window = [level - width / 2, level + width / 2];
    this.showWindow?.();
    this.version++;
    this.draw();
  }

  // Say what is under the pointer, or else under the crosshair.
  read(pane = this.scene.mainPane ?? 0, voxel = this.cursor) {
    const isOutside = voxel.some((place, axis) => place < 0 || place >= this.scene.grid.shape[axis]);
    this.readout.replaceChildren(...readout(this, pane, isOutside ? this.cursor : voxel));
  }

  scaleBar(context, width, base, perUnit) {
    const room = width / 5 / perUnit;
    const power = 10 ** Math.floor(Math.log10(room));
    const length = power * [5, 2, 1].find((step) => step * power <= room);
    context.fillStyle = "#000a";
    context.fillRect(7, base - 1, length * perUnit + 2, 4);
    context.fillStyle = "#fff";
    context.fillRect(8, base, length * perUnit, 2);
    label(context, `${short(length)} ${this.scene.grid.unit}`, 8, base - 9, "left");
  }

  save() {
    const area = this.panes.getBoundingClientRect();
    const ratio = window.devicePixelRatio || 1;
    const figure = element("canvas", { width: area.width * ratio, height: (area.height + this.legend.clientHeight) * ratio });
    const context = figure.getContext("2d");
    const paint = (canvas) => {
      const { left, top } = canvas.getBoundingClientRect();
      if (canvas.clientWidth) context.drawImage(canvas, Math.round((left - area.left) * ratio), Math.round((top - area.top) * ratio));
    };
    context.fillStyle = getComputedStyle(this.box).backgroundColor;
    context.fillRect(0, 0, figure.width, figure.height);
    paint(this.legend);
    context.rect(0, 0, figure.width, area.height * ratio);
    context.clip();
    this.panes.querySelectorAll("canvas").forEach(paint);
    element("a", { href: figure.toDataURL(), download: `${this.scene.name ?? "view"}.png` }).click();
  }
}

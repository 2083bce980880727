// The contact sheet: every slice of the main plane that holds a coloured error.

import { element, label, number, roving } from "./dom.js";
import { View } from "./view.js";

const LEAST_SIDE = 112;

class Thumbnail extends View {
  constructor(viewer, pane, worst, largest) {
    super(viewer, pane, viewer.plane);
    Object.assign(this, { worst, share: worst.distance < largest ? worst.distance / largest : 1 });
    this.error = `${number(worst.distance, 1)} ${viewer.scene.grid.unit}`;
    this.canvas.removeAttribute("tabindex");
    const open = () => {
      viewer.choose("pane", viewer.choices.plane);
      viewer.reveal(worst.voxel, pane);
      viewer.large[pane].canvas.focus();
    };
    this.box = element("button", { ariaLabel: `${this.plane.name} ${this.numbered()}, ${this.error}`, onclick: open }, this.canvas);
    this.box.view = this;
  }

  get slice() {
    return this.worst.voxel[this.plane.across];
  }

  get camera() {
    return this.viewer.framed(this.viewer.scene.focus.home);
  }

  // The bar along the top is as long as the slice's worst error is large.
  drawLabels(context) {
    const { rules, panes } = this.viewer.scene;
    context.fillStyle = rules.alert;
    context.fillRect(0, 0, this.width * this.share, 3);
    label(context, panes[this.pane].title, 5, this.height - 9, "left");
    label(context, String(this.numbered()), 5, 12, "left", 600);
    label(context, this.error, this.width - 5, 12, "right");
  }
}

export class Sheet {
  name = "Sheet";
  inSight = new Set();

  constructor(viewer, pane) {
    Object.assign(this, { viewer, pane });
    this.box = roving(element("div", { className: "sheet", role: "group", ariaLabel: "Slices with an error" }));
    this.watcher = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) this.inSight[isIntersecting ? "add" : "delete"](target.view);
      this.draw();
    }, { root: this.box });
  }

  measure() {
    [this.width, this.height] = [this.box.clientWidth, this.box.clientHeight];
  }

  fill(layer, source) {
    const { viewer, width, height } = this;
    const slices = source.worstBySlice(viewer.plane.across).filter(({ distance }) => distance > 0).map(({ voxel, distance }) => ({
      voxel: voxel.map((place, axis) => place + (layer.origin?.[axis] ?? 0)),
      distance,
    }));
    const { frame } = viewer.framed(viewer.scene.focus.home);
    const aspect = Math.min(Math.max(frame[viewer.plane.down] / frame[viewer.plane.right], 0.6), 1.5);
    let columns = 1;
    while ((Math.ceil(slices.length / columns) * aspect * width) / columns > height && width / (columns + 1) >= LEAST_SIDE) columns++;
    const rowHeight = Math.max((aspect * width) / columns, height / Math.ceil(slices.length / columns));
    this.box.style.grid = `auto-flow ${Math.floor(Math.min(rowHeight, height)) - 2}px / repeat(${columns}, 1fr)`;
    const largest = Math.max(...slices.map(({ distance }) => distance));
    const boxes = slices.map((worst) => new Thumbnail(viewer, this.pane, worst, largest).box);
    this.watcher.disconnect();
    this.inSight.clear();
    this.box.replaceChildren(...(boxes.length ? boxes : [element("p", {}, "No slice holds an error beyond the tolerance.")]));
    boxes.forEach((box, at) => {
      box.tabIndex = at ? -1 : 0;
      this.watcher.observe(box);
    });
  }

  draw() {
    const { viewer } = this;
    const layer = viewer.shown[this.pane].find((one) => one.kind === "errors");
    const source = viewer.sources.get(layer?.source);
    if (!this.width || !source?.ready) return;
    const state = [layer.source, viewer.plane.across, this.width, this.height].join();
    if (state !== this.filled) this.fill(layer, source);
    this.filled = state;
    for (const thumbnail of this.inSight) thumbnail.measure();
    for (const thumbnail of this.inSight) {
      thumbnail.draw();
      thumbnail.box.ariaCurrent = String(thumbnail.slice === viewer.cursor[viewer.plane.across]);
    }
  }
}

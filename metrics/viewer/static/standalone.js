// The host of the viewer in a notebook or a report. Python has sent all that a click can lead to.

import { element } from "./dom.js";
import * as places from "./places.js";
import { inflated } from "./sources.js";
import * as viewer from "./viewer.js";

const packed = document.getElementById("segsight-plotly");

async function loadCharts() {
  if (packed) document.head.append(element("script", {}, new TextDecoder().decode(await inflated(packed.textContent))));
  return import("./chart.js");
}

class Host {
  failure = null;
  lit = [];
  visits = 0;

  constructor(box, key) {
    this.data = JSON.parse(box.firstChild.textContent);
    this.key = key;
    const { lead, figure } = this.data;
    const [picture, histogram, list] = ["picture", "histogram", "list"].map((className) => element("div", { className }));
    this.roots = { viewer: picture.attachShadow({ mode: "open" }), histogram, list: list.attachShadow({ mode: "open" }) };
    box.replaceChildren(...(lead ? [element("div", { className: "lead" }, ...lead.map((line) => element("p", {}, line))), picture, histogram, list] : [picture]));
    box.classList.toggle("whole", Boolean(lead));
    this.charts = figure && loadCharts();
    this.show();
  }

  async show() {
    const { scene, marks = [], failures, figure, list } = this.data;
    const chosen = failures?.[this.failure];
    const lit = this.lit.map(({ layer }, number) => ({ ...layer, key: number ? undefined : `${Math.max(this.ends[0], 0).toPrecision(3)} to ${this.ends[1].toPrecision(3)}` }));
    const withRange = (layer) => (layer.kind === "mesh" && lit.length ? { ...layer, litRange: [this.lit[0].slack[0], this.lit.at(-1).slack[1]] } : layer);
    const [first, ...others] = scene.panes;
    const layers = [...first.layers.map(withRange), ...(chosen ? [chosen.layer] : marks), ...lit];
    const focus = chosen ? { ...chosen.focus, visit: `visit ${this.visits}` } : scene.focus;
    const data = { ...scene, panes: [{ ...first, layers }, ...others], focus, key: this.key, chosen: { overlay: null, scope: null, contours: true, pane: null } };
    viewer.mount({ data, parentElement: this.roots.viewer, setTriggerValue: (_, { step }) => step && this.step(step) });
    if (list) places.mount({ data: { ...list, chosen: this.failure }, parentElement: this.roots.list, setTriggerValue: (_, { row }) => this.visit(row) });
    if (!figure) return;
    const shapes = [...(figure.layout.shapes ?? []), ...(lit.length ? [{ ...this.data.band, x0: this.ends[0], x1: this.ends[1] }] : [])];
    const chart = { figure: JSON.stringify({ ...figure, layout: { ...figure.layout, shapes } }), config: this.data.config, events: ["click", "range"] };
    (await this.charts).mount({ data: chart, parentElement: this.roots.histogram, setTriggerValue: (_, event) => this.light(event) });
  }

  get ends() {
    return [this.lit[0].ends[0], this.lit.at(-1).ends[1]];
  }

  visit(number) {
    if (!this.data.failures[number]) return;
    this.failure = number;
    this.visits++;
    this.show();
  }

  step(way) {
    const count = this.data.failures.length;
    this.visit(((this.failure === null ? Math.min(way, 0) : this.failure + way) + count) % count);
  }

  // A drag lights the bars that it meets. A click lights one, or ends that.
  light({ kind, value }) {
    const [low, high] = kind === "click" ? [value.x, value.x] : (value ?? [NaN, NaN]);
    const met = this.data.bars.filter(({ ends }) => ends[0] < high && low <= ends[1]);
    this.lit = kind === "click" && this.lit.includes(met[0]) ? [] : met;
    this.show();
  }
}

document.querySelectorAll(".segsight").forEach((box, number) => new Host(box, number));

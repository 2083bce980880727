// A Plotly figure that is updated in place. Streamlit's own chart is built anew for every change.

import { clamp, element } from "./dom.js";

const library = window.Plotly ?? new Promise((onload, onerror) =>
  document.head.append(element("script", { src: new URL(`../plotly.js${new URL(import.meta.url).search}`, import.meta.url), onload, onerror })),
);

const HEAVY = 100_000; // Characters of a figure, from which drawing it takes a tenth of a second.
const PATIENCE = 1000; // In ms.

// While Streamlit replaces a page piece by piece, a chart's room changes several times.
async function pageSettled() {
  const [app, start] = [document.querySelector("[data-testid=stApp]"), performance.now()];
  do await new Promise(requestAnimationFrame);
  while (app?.dataset.testScriptState === "running" && performance.now() - start < PATIENCE);
}

export function mount({ data, parentElement: root, setTriggerValue }) {
  root.chart ??= new Chart(root);
  root.chart.send = (event) => setTriggerValue("event", event);
  root.chart.show(data);
}

class Chart {
  constructor(root) {
    // The transition is there to report a change of theme.
    this.box = element("div", { className: "ss-chart", style: "transition: color 1ms", ontransitionend: () => this.draw() });
    Object.assign(this.box, { tabIndex: 0, role: "figure", onkeydown: (event) => this.walk(event), onblur: () => window.Plotly?.Fx.unhover(this.box) });
    root.append(this.box);
    const sizes = new ResizeObserver(() => (this.box.isConnected ? this.draw() : this.stop(sizes)));
    sizes.observe(this.box);
  }

  stop(sizes) {
    sizes.disconnect();
    window.Plotly?.purge(this.box);
  }

  show(data) {
    this.data = data;
    this.box.ariaBusy = "true";
    this.draw();
  }

  async draw() {
    await library;
    if (this.data?.figure.length > HEAVY) await pageSettled();
    const { box, data } = this;
    if (!box.clientWidth || !box.clientHeight) return void (box.ariaBusy = "false"); // Hidden. It is drawn when it gets a size.
    const { color, fontFamily: family } = getComputedStyle(box);
    const wanted = [data.figure, box.clientHeight, box.clientWidth, color].join();
    if (wanted !== this.wanted) {
      this.wanted = wanted;
      const figure = JSON.parse(data.figure);
      const layout = { ...figure.layout, width: box.clientWidth, height: box.clientHeight, font: { ...figure.layout.font, color, family } };
      const isFirst = !box.on;
      this.drawn = window.Plotly.react(box, figure.data, layout, { ...data.config, plotGlPixelRatio: devicePixelRatio });
      if (isFirst) this.listen();
    }
    await this.drawn;
    if (data === this.data) box.ariaBusy = "false";
  }

  tell(kind, value) {
    if (this.data.events.includes(kind)) this.send({ kind, value });
  }

  click(x, carried) {
    this.tell("click", { x, carried: carried && [...carried] });
  }

  // The arrow keys go from point to point and from trace to trace, and Enter clicks.
  walk(event) {
    const traces = this.box._fullData?.filter((trace) => trace.x?.length && trace.hoverinfo !== "skip") ?? [];
    const steps = { ArrowRight: [0, 1], ArrowLeft: [0, -1], ArrowDown: [1, 0], ArrowUp: [-1, 0], Enter: [0, 0] }[event.key];
    if (event.key === "Escape") this.tell("range", null);
    if (!steps || !traces.length || event.altKey) return;
    event.preventDefault();
    const [number, point] = (this.at ?? [0, -1]).map((place, axis) => place + steps[axis]);
    const trace = traces[clamp(number, 0, traces.length - 1)];
    const pointNumber = clamp(point, 0, trace.x.length - 1);
    this.at = [traces.indexOf(trace), pointNumber];
    window.Plotly.Fx.hover(this.box, [{ curveNumber: trace.index, pointNumber }], trace.xaxis + trace.yaxis);
    if (event.key === "Enter") this.click(trace.x[pointNumber], trace.customdata?.[pointNumber]);
  }

  listen() {
    const { box } = this;
    box.on("plotly_click", ({ points: [point] }) => this.click(point.x, point.customdata));
    box.on("plotly_selected", (selected) => selected?.range && this.tell("range", selected.range.x));
    for (const name of ["plotly_doubleclick", "plotly_deselect"]) box.on(name, () => this.tell("range", null));
  }
}

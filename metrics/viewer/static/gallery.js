// A page of thumbnails, to be looked through and marked from the keyboard.

import { clamp, element, style } from "./dom.js";

const AT_A_TIME = 3; // Requests. A browser has six connections, and the page needs some.
const CAPTION = 47; // Its height, in pixels.

const left = {}; // The page and the tile from which the inspector was last opened.

export async function mount({ data, parentElement: root, setTriggerValue }) {
  root.loaded ??= style(root);
  await root.loaded;
  root.gallery ??= new Gallery(root);
  root.gallery.tell = (event) => setTriggerValue("event", event);
  root.gallery.show(data);
}

class Gallery {
  saving = Promise.resolve();

  constructor(root) {
    this.grid = element("div", { className: "tiles", onkeydown: (event) => this.press(event) });
    this.foot = element("div", { className: "foot" });
    this.trouble = element("b", { role: "alert" });
    this.box = element("div", { className: "gallery" }, this.grid, this.foot);
    root.append(this.box);
    const sizes = new ResizeObserver(() => (this.box.isConnected ? this.arrange() : (sizes.disconnect(), this.stopper?.abort())));
    sizes.observe(this.grid);
  }

  show(data) {
    const identity = JSON.stringify(data.tiles.map(({ source, place, detail }) => [source, place, detail]));
    // Marks that were set here since the run began are newer than those that it sends.
    this.data = identity === this.identity ? { ...data, tiles: this.data.tiles } : data;
    if (identity !== this.identity) {
      this.identity = identity;
      this.grid.replaceChildren(...data.tiles.map((tile, number) => this.tile(tile, number)));
      this.arrange();
      this.load();
      const isFree = !document.activeElement?.matches("input, textarea");
      const first = this.isTurning && this.isMarking ? Math.max(data.tiles.findIndex((tile) => !tile.mark), 0) : 0;
      this.go(this.arrivesAtEnd ? data.tiles.length - 1 : left.identity === identity && !first ? left.at : first, isFree);
      this.arrivesAtEnd = this.isTurning = false;
    }
    const key = ([colour, name]) => element("span", {}, element("i", { style: `background: ${colour}` }), name);
    const keys = data.marks.map((mark) => `${mark[0]} ${mark.toLowerCase()}`).join(", ");
    const hint = `Arrows move, Enter inspects. ${keys}, X clear: for that method in that case, ${data.kept}.`;
    this.foot.replaceChildren(...data.keys.map(key), element("em", {}, hint), this.trouble);
    this.data.tiles.forEach((tile, number) => this.showMark(number, tile.mark));
  }

  tile({ title, kind, detail }, number) {
    const caption = [element("b", {}, title), element("span", {}, kind), element("small", {}, detail)];
    const settings = { className: "tile", tabIndex: -1, title: `${title}\n${kind}\n${detail}`, onclick: () => this.open(number) };
    return element("button", settings, element("div", {}, element("img", { alt: "" }), element("mark")), ...caption);
  }

  // As few columns as let the whole page fit, unless the pictures would be too small for that.
  arrange() {
    const { clientWidth: width, clientHeight: height, children } = this.grid;
    const most = Math.max(Math.floor(width / 125), 1);
    let columns = Math.min(Math.ceil(width / 330), most);
    while (columns < most && Math.ceil(children.length / columns) * (width / columns + CAPTION) > height) columns++;
    if (Math.ceil(children.length / columns) * (width / columns + CAPTION) > height) columns = Math.min(8, most);
    this.columns = columns;
    this.grid.style.gridTemplateColumns = `repeat(${columns}, minmax(0, 1fr))`;
  }

  // All the outlines first, and then the scans.
  async load() {
    this.stopper?.abort();
    const { signal } = (this.stopper = new AbortController());
    const { tiles } = this.data;
    const sources = (wanted) => [...new Set(wanted.map((tile) => tile.source))];
    const waiting = [...sources(tiles).map((source) => [source, ""]), ...sources(tiles.filter((tile) => tile.hasScan)).map((source) => [source, "?scan=1"])];
    const fill = async ([source, query]) => {
      const response = await fetch(new URL(source + query, document.baseURI), { signal });
      const [pictures, problem] = response.ok ? [await response.json()] : [null, await response.text()];
      tiles.forEach((tile, number) => {
        if (tile.source !== source || signal.aborted) return;
        const picture = this.grid.children[number].querySelector("img");
        if (!pictures) picture.alt = problem;
        else if (query || !picture.src) picture.src = `data:image/${pictures[tile.place].startsWith("/9j/") ? "jpeg" : "webp"};base64,${pictures[tile.place]}`;
      });
    };
    const work = async () => {
      while (waiting.length && !signal.aborted) await fill(waiting.shift()).catch(() => {});
    };
    this.box.ariaBusy = "true";
    await Promise.all(Array.from({ length: AT_A_TIME }, work));
    if (!signal.aborted) this.box.ariaBusy = "false";
  }

  showMark(number, mark) {
    const tile = this.grid.children[number];
    tile.dataset.mark = mark;
    tile.querySelector("mark").textContent = mark;
  }

  // Marks are saved one after the other, and before anything that reads them.
  mark({ case: name, method }, mark) {
    const { tiles, save } = this.data;
    const showAll = (shown) => tiles.forEach((tile, number) => tile.case === name && tile.method === method && this.showMark(number, (tile.mark = shown)));
    const before = tiles.find((tile) => tile.case === name && tile.method === method).mark;
    showAll(mark);
    const address = new URL(`${save}?${new URLSearchParams({ case: name, method, mark })}`, document.baseURI);
    this.saving = this.saving.then(async () => {
      const response = await fetch(address, { method: "POST", keepalive: true }).catch(() => null);
      this.trouble.textContent = response?.ok ? "" : `Not saved. ${(await response?.text()) ?? "The dashboard does not answer."}`;
      if (!response?.ok && tiles === this.data.tiles) showAll(before);
    });
  }

  open(at) {
    Object.assign(left, { identity: this.identity, at });
    this.send({ open: at });
  }

  async send(event) {
    await this.saving;
    this.tell(event);
  }

  go(number, isFocused = true) {
    const tiles = [...this.grid.children];
    const turn = number < 0 ? -1 : number >= tiles.length ? 1 : 0;
    if (turn && this.data.hasMore[(turn + 1) / 2]) {
      [this.isTurning, this.arrivesAtEnd] = [true, turn < 0];
      return this.send({ turn });
    }
    const there = tiles[clamp(number, 0, tiles.length - 1)];
    for (const tile of tiles) tile.tabIndex = tile === there ? 0 : -1;
    if (isFocused) there.focus();
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { tiles, marks } = this.data;
    const at = [...this.grid.children].indexOf(event.target);
    const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -this.columns, ArrowDown: this.columns, PageUp: -tiles.length, PageDown: tiles.length };
    const mark = event.key.toLowerCase() === "x" ? "" : marks.find((one) => one[0].toLowerCase() === event.key.toLowerCase());
    if (at < 0 || (mark === undefined && !(event.key in steps))) return;
    event.preventDefault();
    event.stopPropagation(); // To Streamlit, R means to run again.
    if (this.isTurning) return; // The key was meant for a tile that has not come yet.
    this.isMarking = Boolean(mark);
    if (mark === undefined) return this.go(at + steps[event.key]);
    this.mark(tiles[at], mark);
    // Past the thumbnails that have a mark, or the next key would replace it.
    const next = tiles.findIndex((tile, number) => number > at && !(this.isMarking && tile.mark));
    this.go(next < 0 ? tiles.length : next);
  }
}

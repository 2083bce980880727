// The 3D view: one mask's surface in the colours of its error, the other as a ghost, and the current slice.

import { clamp, element, fitCanvas, label } from "./dom.js";
import { channels, raster, unpacked } from "./rasters.js";
import { paintGhost, paintSurface, project, rasterise, section, vertexAt } from "./shading.js";
import { VERTEX } from "./sources.js";
import { BACKGROUND, growButton, SMALL } from "./view.js";

const PIXELS = { still: 1_300_000, turning: 250_000 }; // The most that are shaded for one picture.
const MARGIN = 36; // For the labels, in CSS pixels.
const AZIMUTHS = [0.35, -0.35, 1.2, -1.2, 2, -2, 2.8, -2.8]; // In radians from the front, the most familiar first.
const ELEVATIONS = [0.25, -0.3, 0.9, -0.9];
const TURNS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

// The world's directions of the screen's right, its down, and the eye.
function axes({ azimuth, elevation }) {
  const [sin, cos, rise, level] = [Math.sin(azimuth), Math.cos(azimuth), Math.sin(elevation), Math.cos(elevation)];
  return [[-cos, sin, 0], [sin * rise, cos * rise, -level], [sin * level, cos * level, rise]];
}

// Facing a voxel of the surface, with all the meshes in view.
function aim(mesh, voxel, meshes) {
  const gap = (vertex) => voxel.reduce((sum, place, axis) => sum + (mesh.vertices[vertex * VERTEX.length + axis] - place) ** 2, 0);
  let nearest = 0;
  for (let vertex = 1; vertex < mesh.places.length / 3; vertex++) if (gap(vertex) < gap(nearest)) nearest = vertex;
  const turns = ELEVATIONS.flatMap((elevation) => AZIMUTHS.map((azimuth) => ({ azimuth, elevation })));
  const turn = turns.find((one) => dot(axes(one)[2], mesh.normals.subarray(3 * nearest)) > 0.35) ?? turns[0];
  const rows = axes(turn);
  const [low, high] = [Array(3).fill(Infinity), Array(3).fill(-Infinity)];
  for (const one of meshes) {
    project(one, { rows, scale: 1, shift: [0, 0, 0] }).onScreen.forEach((place, at) => {
      low[at % 3] = Math.min(low[at % 3], place);
      high[at % 3] = Math.max(high[at % 3], place);
    });
  }
  const middle = low.map((end, axis) => (end + high[axis]) / 2);
  const centre = [0, 1, 2].map((axis) => dot(middle, rows.map((row) => row[axis])));
  return { ...turn, centre, size: high.map((end, axis) => end - low[axis]), zoom: 1 };
}

export class Solid {
  name = "3D";

  constructor(viewer, pane) {
    Object.assign(this, { viewer, pane });
    this.canvas = element("canvas", { tabIndex: 0, role: "img", ariaLabel: "The surface in 3D. The arrow keys turn it." });
    this.swap = element("button", { className: "swap", title: "Show the other mask's surface", onclick: () => viewer.swapSides() });
    this.box = element("div", { className: "view solid" }, this.canvas, this.swap, growButton(this));
    this.listen();
  }

  get layer() {
    return this.viewer.shown[this.pane].find((layer) => layer.kind === "mesh");
  }

  // The one to draw solid, then the ghost if there is one.
  get meshes() {
    const source = this.viewer.sources.get(this.layer?.source);
    const isWanted = (mesh) => Number((mesh.name === this.viewer.scene.focus.side) !== this.viewer.swapped);
    return source?.ready ? source.meshes.toSorted((a, b) => isWanted(b) - isWanted(a)) : [];
  }

  measure() {
    [this.width, this.height] = [this.box.clientWidth, this.box.clientHeight];
  }

  vertexUnder({ offsetX, offsetY }) {
    const { covered, mesh, detail, picture } = this.shaded ?? {};
    const pixel = Math.floor(offsetY * detail) * picture?.pixels.width + Math.floor(offsetX * detail);
    if (!(covered?.nearest[pixel] >= 0)) return null;
    const first = vertexAt(mesh, covered, pixel) * VERTEX.length + VERTEX.voxel;
    return [0, 1, 2].map((axis) => mesh.vertices[first + axis] + (this.layer.origin?.[axis] ?? 0));
  }

  listen() {
    const { viewer, canvas } = this;
    let pressed = null;
    const turn = (right, down, zoom = 1) => {
      const { camera } = viewer;
      if (!camera) return;
      const elevation = clamp(camera.elevation + down, -Math.PI / 2, Math.PI / 2);
      viewer.camera = { ...camera, azimuth: camera.azimuth + right, elevation, zoom: clamp(camera.zoom * zoom, 0.3, 20) };
      viewer.draw();
    };
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      pressed = event;
    };
    canvas.onpointermove = (event) => {
      if (!pressed) return viewer.read(this.pane, this.vertexUnder(event) ?? viewer.cursor);
      const [right, down] = [event.clientX - pressed.clientX, event.clientY - pressed.clientY];
      viewer.isTurning ||= Math.hypot(right, down) > 3;
      if (!viewer.isTurning) return;
      pressed = event;
      turn(right / 120, down / 120);
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      const voxel = pressed && !viewer.isTurning && this.vertexUnder(event);
      pressed = null;
      viewer.isTurning = false;
      if (voxel) viewer.reveal(voxel, this.pane);
      else viewer.draw();
    };
    canvas.onpointerleave = () => viewer.read();
    canvas.ondblclick = () => viewer.enlarge(this);
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      turn(0, 0, Math.exp(-clamp(event.deltaY, -50, 50) / 300));
    }, { passive: false });
    canvas.onkeydown = (event) => {
      const zoom = { "+": 1.25, "=": 1.25, "-": 0.8 }[event.key];
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key in TURNS) turn(...TURNS[event.key].map((way) => way / 4));
      else if (zoom) turn(0, 0, zoom);
      else if (event.key === "Enter") viewer.enlarge(this);
      else return;
      event.preventDefault();
    };
  }

  colouring(mesh) {
    const { viewer, layer } = this;
    const { rules } = viewer.scene;
    const quiet = channels(layer.above === undefined ? mesh.colour : rules.quiet);
    const highlight = channels(rules.highlight);
    return (vertex) => {
      const error = vertex[VERTEX.error];
      if (layer.litRange && Math.abs(error) > layer.litRange[0] && Math.abs(error) <= layer.litRange[1]) return highlight;
      if (!(Math.abs(error) > layer.above)) return quiet;
      const opacity = vertex[VERTEX.slight] ? rules.faint : 1;
      return unpacked(viewer.colourOf(error)).map((part, channel) => opacity * part + (1 - opacity) * quiet[channel]);
    };
  }

  shade([mesh, ghost]) {
    const { viewer } = this;
    const detail = Math.min(Math.sqrt(PIXELS[viewer.isTurning ? "turning" : "still"] / (this.width * this.height)), 2);
    const [width, height] = [this.width, this.height].map((length) => Math.ceil(length * detail));
    const { centre, size, zoom } = viewer.camera;
    const rows = axes(viewer.camera);
    const scale = 0.9 * zoom * Math.min((width - MARGIN * detail) / size[0], (height - MARGIN * detail) / size[1]);
    const camera = { rows, scale, shift: [width / 2, height / 2, 0].map((middle, axis) => middle - scale * dot(rows[axis], centre)) };
    const projected = project(mesh, camera);
    const covered = rasterise(mesh, projected, width, height);
    const voxel = scale * Math.min(...viewer.scene.grid.spacing);
    const picture = raster(this.shaded?.picture, width, height, (words) => {
      const bytes = new Uint8ClampedArray(words.buffer);
      bytes.set([...channels(BACKGROUND), 255]);
      words.fill(words[0]);
      paintSurface(bytes, mesh, projected, covered, this.colouring(mesh));
      if (!ghost) return;
      const behind = project(ghost, camera);
      paintGhost(bytes, ghost, behind, rasterise(ghost, behind, width, height), covered, voxel);
    });
    return { mesh, camera, projected, covered, picture, detail, voxel };
  }

  draw() {
    const { viewer, width, height, meshes } = this;
    if (!width || !height) return;
    const solids = viewer.views.filter((view) => view instanceof Solid);
    const origin = this.layer?.origin ?? [0, 0, 0];
    const cursor = viewer.cursor.map((place, axis) => place - origin[axis]);
    const isWaiting = solids.some((view) => view.layer && !viewer.sources.get(view.layer.source)?.ready);
    if (meshes.length && !isWaiting) viewer.camera ??= aim(meshes[0], cursor, solids.flatMap((view) => view.meshes));
    const isReady = meshes.length > 0 && Boolean(viewer.camera);
    const look = JSON.stringify([isReady, this.layer, viewer.overlay.name, viewer.span, viewer.camera, viewer.isTurning, meshes[0]?.name, width, height]);
    const state = [look, cursor, viewer.plane.across].join();
    if (state === this.drawn) return;
    this.drawn = state;

    const context = fitCanvas(this.canvas, width, height, false);
    this.swap.hidden = meshes.length < 2;
    if (!isReady) {
      this.shaded = this.look = null;
      Object.assign(context, { fillStyle: BACKGROUND }).fillRect(0, 0, width, height);
      return;
    }
    if (look !== this.look) this.shaded = this.shade(meshes);
    this.look = look;
    const { picture, detail } = this.shaded;
    context.drawImage(picture.canvas, 0, 0, picture.pixels.width / detail, picture.pixels.height / detail);
    this.drawSlice(context, cursor);
    this.drawLetters(context);
    const [, name] = viewer.scene.contourKeys.find(([colour]) => colour === meshes[0].colour);
    this.swap.textContent = `${name} ⇄`;
    this.swap.style.color = meshes[0].colour;
    if (meshes.length < 2) label(context, name, 8, 11, "left");
    if (width >= SMALL) label(context, viewer.scene.panes[this.pane].title, 8, 31, "left", 600);
  }

  drawSlice(context, cursor) {
    const { mesh, projected, covered, picture, camera, detail, voxel } = this.shaded;
    const { across } = this.viewer.plane;
    const path = new Path2D();
    for (const ends of section(mesh, projected, covered, picture.pixels.width, across, cursor[across], 1.5 * voxel)) {
      path.moveTo(ends[0] / detail, ends[1] / detail);
      path.lineTo(ends[2] / detail, ends[3] / detail);
    }
    const [x, y] = project({ places: mesh.toWorld(this.viewer.cursor), normals: [0, 0, 0] }, camera).onScreen.map((place) => place / detail);
    path.moveTo(x + 5, y);
    path.arc(x, y, 5, 0, 2 * Math.PI);
    for (const [strokeStyle, lineWidth] of [["#0008", 3], ["#fff", 1.2]]) Object.assign(context, { strokeStyle, lineWidth }).stroke(path);
  }

  drawLetters(context) {
    const { width, height, viewer } = this;
    const { rows, scale } = this.shaded.camera;
    const length = width < SMALL ? 7 : 13;
    const [x, y] = [width - length - 13, height - length - 13];
    const taken = [[0, 0]];
    viewer.scene.grid.letters.forEach((letter, axis) => {
      const [right, down] = [rows[0][axis], rows[1][axis]];
      Object.assign(context, { strokeStyle: "#aab4c0", lineWidth: 1 }).stroke(new Path2D(`M${x} ${y}l${length * right} ${length * down}`));
      if (taken.some((other) => Math.hypot(right - other[0], down - other[1]) < 0.6)) return;
      taken.push([right, down]);
      label(context, letter, x + (length + 7) * right, y + (length + 7) * down, "center", 600);
    });
    viewer.scaleBar(context, width, height - 10, scale / this.shaded.detail);
  }
}

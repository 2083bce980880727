// Drawing each kind of layer in one slice.

import { clamp, label, sliceName } from "./dom.js";
import { glowRaster } from "./glow.js";
import { trace } from "./outlines.js";
import { colourTable, imageRaster, sparseRaster } from "./rasters.js";

const GRID_LINES = 26;
const ARROW_GAP = 20; // CSS pixels.
const CHECKER = 8; // Squares across the picture.
const CURVES_FROM = 3; // CSS pixels to a voxel. Below it, straight lines look the same and are quicker.

// An outline's path on the screen. Its casing and its tint use it too.
function outlinePath({ view, keep, cuts, matrix }) {
  const isFine = Math.max(Math.abs(matrix.a), Math.abs(matrix.d)) < CURVES_FROM;
  const kind = view.viewer.scene.edges ? "edges" : isFine ? "straight" : "smooth";
  const path = new Path2D();
  path.addPath(keep([kind], () => trace(new Path2D(), cuts(), kind, view.viewer.scene.rules.smoothing)), matrix);
  return path;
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

// A slice of a field. `every` is the step along an axis that gives about `count` places across the picture.
function displacements({ plane, slice, viewer }, source, count) {
  const { shape, spacing } = viewer.scene.grid;
  const { across, right, down } = plane;
  const block = source.blocks(plane, slice, shape).at(-1);
  const { data, start, step, strides } = block;
  const depth = Math.min(Math.round((slice - start[across]) / step[across]), block.shape[across] - 1);
  const gap = Math.max(shape[right] * spacing[right], shape[down] * spacing[down]) / count;
  const ends = (u, v) => {
    const at = depth * strides[across] + u * strides[right] + v * strides[down];
    const [x, y] = [start[right] + u * step[right] + 0.5, start[down] + v * step[down] + 0.5];
    return [[x, y], [x + data[at + right], y + data[at + down]]];
  };
  return { block, ends, every: (axis) => Math.max(Math.round(gap / spacing[axis] / step[axis]), 1) };
}

function arrow(path, tail, head, dot, longestBarb) {
  const angle = Math.atan2(head.y - tail.y, head.x - tail.x);
  const barb = Math.min(longestBarb, Math.hypot(head.y - tail.y, head.x - tail.x) / 2);
  path.moveTo(tail.x + dot, tail.y);
  path.arc(tail.x, tail.y, dot, 0, 2 * Math.PI);
  for (const [x, y] of [[tail.x, tail.y], ...[-0.5, 0.5].map((turn) => [head.x - barb * Math.cos(angle + turn), head.y - barb * Math.sin(angle + turn)])]) {
    path.moveTo(head.x, head.y);
    path.lineTo(x, y);
  }
  return path;
}

function cased(context, path, colour, width) {
  for (const [strokeStyle, lineWidth] of [["#000a", 2.2 * width], [colour, width]]) Object.assign(context, { strokeStyle, lineWidth }).stroke(path);
}

export const PAINTERS = {
  "field of view"({ view, context, matrix }) {
    const { shape } = view.viewer.scene.grid;
    const [width, height] = [shape[view.plane.right], shape[view.plane.down]];
    context.transform(matrix.a, 0, 0, matrix.d, matrix.e, matrix.f);
    context.beginPath();
    context.rect(0, 0, width, height);
    context.fillStyle = view.viewer.scene.rules.backdrop;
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
    const colours = layer.colours ?? ["#000000", layer.tint ?? (dim ? viewer.scene.rules.dimmed : "#ffffff")];
    const grey = Boolean(dim || layer.tint);
    const made = keep([range, colours, visible], (old) =>
      source.blocks(plane, slice, shape).map((block, number) =>
        imageRaster(block, plane, slice, range, colourTable(colours), grey, visible, old?.[number]),
      ),
    );
    if (layer.blend === "add") context.globalCompositeOperation = "lighter";
    else if (layer.blend) reveal(view, context, layer.blend);
    context.globalAlpha = layer.opacity ?? 1;
    for (const block of made) place(context, matrix, block, !viewer.scene.edges);
  },

  fill({ context, layer, source, keep, cuts, matrix }) {
    context.globalAlpha = layer.opacity ?? 0.55;
    place(context, matrix, keep([layer.colour], (old) => sparseRaster(source, cuts(), layer.colour, old)), false);
  },

  field({ view: { viewer }, context, source, keep, cuts, matrix }) {
    place(context, matrix, keep([viewer.overlay.name, viewer.span], (old) => sparseRaster(source, cuts(), viewer.colourOf, old)), false);
  },

  glow(job) {
    const { view, context, source, keep, cuts, matrix } = job;
    const { viewer } = view;
    const showsAsSquare = Math.min(Math.abs(matrix.a), Math.abs(matrix.d)) >= viewer.scene.rules.leastSquare;
    if (viewer.scene.edges && showsAsSquare) return PAINTERS.field(job);
    const size = [view.width, view.height];
    const made = keep([viewer.overlay.name, viewer.span, `${matrix}`, size], (old) =>
      glowRaster(source, cuts(), matrix, size, viewer.colourOf, viewer.scene.rules, old),
    );
    if (made) context.drawImage(made.canvas, ...made.place);
  },

  // With a width it is a line, and without one it tints what it encloses.
  outline(job) {
    const { view, context, layer } = job;
    const scale = Math.min(Math.max(Math.min(view.width, view.height) / 480, 0.75), 1.3);
    Object.assign(context, { strokeStyle: layer.colour, fillStyle: layer.colour, globalAlpha: layer.opacity ?? 1, lineJoin: "bevel" });
    if (!layer.width) return context.fill(outlinePath(job), "evenodd");
    context.lineWidth = layer.width * scale;
    context.setLineDash(layer.dashed ? [5, 4] : []);
    context.stroke(outlinePath(job));
  },

  // A ring at something that lies in another slice.
  mark({ view, context, layer }) {
    const [voxel, slice] = [layer.voxel, layer.voxel[view.plane.across]];
    if (view.slice === slice || view.slice !== view.viewer.scene.focus.voxel[view.plane.across]) return;
    const { x, y } = view.toScreen(voxel);
    const ring = new Path2D();
    ring.arc(x, y, 13, 0, 2 * Math.PI);
    context.setLineDash([4, 3]);
    cased(context, ring, layer.colour, 1.6);
    context.setLineDash([]);
    if (!view.viewer.large.includes(view)) return;
    const words = `${layer.words}, in ${sliceName(view, slice)}`;
    label(context, words, clamp(x, 3 * words.length, view.width - 3 * words.length), y < 60 ? y + 26 : y - 24, "center");
  },

  // The grid's lines, each point moved by the displacement that the source holds for it.
  grid({ view, context, layer, source, keep, matrix }) {
    const { right, down } = view.plane;
    const lines = keep([], () => {
      const { block, every, ends } = displacements(view, source, GRID_LINES);
      const path = new Path2D();
      for (const [along, apart] of [[right, down], [down, right]]) {
        for (let line = 0; line < block.shape[apart]; line += every(apart)) {
          for (let point = 0, isDown = false; point < block.shape[along]; point++) {
            const [, [x, y]] = along === right ? ends(point, line) : ends(line, point);
            path[isDown ? "lineTo" : "moveTo"](x, y);
            isDown = !Number.isNaN(x);
          }
        }
      }
      return path;
    });
    const path = new Path2D();
    path.addPath(lines, matrix);
    Object.assign(context, { strokeStyle: layer.colour, lineWidth: view.viewer.large.includes(view) ? 0.9 : 0.5 }).stroke(path);
  },

  // The same displacements within the slice, as arrows of their true length.
  vectors({ view, context, layer, source, matrix }) {
    const { right, down } = view.plane;
    const { shape, spacing } = view.viewer.scene.grid;
    const longest = Math.max(shape[right] * spacing[right], shape[down] * spacing[down]);
    const { block, every, ends } = displacements(view, source, (longest * Math.abs(matrix.a)) / spacing[right] / ARROW_GAP);
    const path = new Path2D();
    for (let v = every(down) >> 1; v < block.shape[down]; v += every(down)) {
      for (let u = every(right) >> 1; u < block.shape[right]; u += every(right)) {
        const [tail, head] = ends(u, v).map(([x, y]) => matrix.transformPoint({ x, y }));
        if (tail.x > 0 && tail.y > 0 && tail.x < view.width && tail.y < view.height && !Number.isNaN(head.x)) arrow(path, tail, head, 0.5, 4);
      }
    }
    cased(context, path, layer.colour, 1.1);
  },

  // Arrows from one place to another. Those that start in other slices are left out.
  arrows({ view, context, layer }) {
    const { across } = view.plane;
    for (const [from, to, text] of layer.arrows) {
      if (Math.abs(from[across] - view.slice) > (layer.reach?.[across] ?? 0.5)) continue;
      const [tail, head] = [from, to].map((place) => view.toScreen(place));
      cased(context, arrow(new Path2D(), tail, head, text ? 2.5 : 1, 6), layer.colour, 1.6);
      if (text) label(context, text, tail.x + 6, tail.y - 10, "left", 400);
    }
  },
};

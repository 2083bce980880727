// The outline of a mask in one slice, in voxel indices: voxel u covers u to u + 1.

import { clamp } from "./dom.js";

// For an edge that is walked east, south, west or north with the mask on its right: the step ahead, and the way out.
const AHEAD = [[1, 0], [0, 1], [-1, 0], [0, -1]];
const OUT = [[0, -1], [1, 0], [0, 1], [-1, 0]];
const WALKED = 2;

function bitmap({ spans, box, horizontal }) {
  const width = box[2] - box[0] + 2;
  const inside = new Uint8Array(width * (box[3] - box[1] + 2));
  for (let span = 0; span < spans.length; span += 4) {
    let to = (spans[span + 1] - box[1] + 1) * width + spans[span] - box[0] + 1;
    if (horizontal) inside.fill(1, to, to + spans[span + 2]);
    else for (let count = 0; count < spans[span + 2]; count++, to += width) inside[to] = 1;
  }
  return { inside, width };
}

// Each loop as pairs of coordinates: the middle of every voxel edge on it, or with `corners` the end of each.
function loops(cut, corners) {
  const { inside, width } = bitmap(cut);
  const [ahead, out] = [AHEAD, OUT].map((steps) => steps.map(([u, v]) => u + v * width));
  const along = corners ? 0.5 : 0;
  const shifts = [0, 1].map((axis) => OUT.map((step, way) => cut.box[axis] - 0.5 + step[axis] / 2 + along * AHEAD[way][axis]));
  const found = [];
  for (let first = width; first < inside.length; first++) {
    if (inside[first] !== 1 || inside[first - width]) continue;
    const loop = [];
    let at = first;
    let way = 0;
    do {
      if (way === 0) inside[at] = WALKED;
      loop.push((at % width) + shifts[0][way], Math.floor(at / width) + shifts[1][way]);
      const next = at + ahead[way];
      if (inside[next + out[way]]) {
        at = next + out[way];
        way = (way + 3) % 4;
      } else if (inside[next]) at = next;
      else way = (way + 1) % 4;
    } while (at !== first || way !== 0);
    found.push(loop);
  }
  return found;
}

// Evens out the steps of a loop. No point moves so far that a voxel's centre changes sides.
function evened(loop, { passes, pointsPerPass, mostShift }) {
  const count = loop.length;
  let [now, next] = [Float64Array.from(loop), new Float64Array(count)];
  for (let pass = Math.min(passes, Math.floor(count / 2 / pointsPerPass)); pass > 0; pass--) {
    for (let at = 0; at < count; at++) {
      const mean = (now[(at + count - 2) % count] + 2 * now[at] + now[(at + 2) % count]) / 4;
      next[at] = clamp(mean, loop[at] - mostShift, loop[at] + mostShift);
    }
    [now, next] = [next, now];
  }
  return now;
}

// Adds outlines to a path. `kind` is "edges" of voxels, "straight" lines between their middles, or "smooth" curves.
export function trace(path, cuts, kind, smoothing) {
  for (const steps of cuts.flatMap((cut) => loops(cut, kind === "edges"))) {
    const loop = kind === "smooth" ? evened(steps, smoothing) : steps;
    const count = loop.length;
    let isFirst = true;
    for (let at = 0; at < count; at += 2) {
      const [before, after] = [(at + count - 2) % count, (at + 2) % count];
      const [x, y] = [loop[at], loop[at + 1]];
      if (loop[before] + loop[after] === 2 * x && loop[before + 1] + loop[after + 1] === 2 * y) continue;
      const go = isFirst ? "moveTo" : "lineTo";
      isFirst = false;
      if (kind !== "smooth") path[go](x, y);
      else {
        path[go]((loop[before] + x) / 2, (loop[before + 1] + y) / 2);
        path.quadraticCurveTo(x, y, (x + loop[after]) / 2, (y + loop[after + 1]) / 2);
      }
    }
    path.closePath();
  }
  return path;
}

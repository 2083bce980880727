// Surface errors as a smooth band. Each voxel spreads as far as its neighbours' centres, so its own centre keeps its
// own colour. Small voxels spread further, or the band would vanish under the outline.

import { clamp } from "./dom.js";
import { raster } from "./rasters.js";

const CELLS_PER_REACH = 14; // A larger voxel is drawn coarsely and scaled up.
const SUMS = 4; // For each cell: the weight, and the weighted distance, sign and opacity.
let scratch = new Float32Array(0);

// The raster's `place` is in CSS pixels. `rules` are those of plots/style.py.
export function glowRaster(source, cuts, matrix, size, colourOf, rules, old) {
  if (!cuts.length) return null;
  const scale = [matrix.a, matrix.d];
  const shift = [matrix.e, matrix.f];
  const reach = scale.map((step) => Math.max(Math.abs(step), rules.leastReach));
  const cell = reach.map((length) => Math.max(length / CELLS_PER_REACH, 1));
  const ends = (axis) => cuts.flatMap(({ box }) => [box[axis], box[axis + 2]]).map((edge) => edge * scale[axis] + shift[axis]);
  const [left, top] = [0, 1].map((axis) => Math.floor(Math.max(Math.min(...ends(axis)) - reach[axis], 0)));
  const [right, bottom] = [0, 1].map((axis) => Math.min(Math.max(...ends(axis)) + reach[axis], size[axis]));
  const [width, height] = [Math.ceil((right - left) / cell[0]), Math.ceil((bottom - top) / cell[1])];
  if (width <= 0 || height <= 0) return null;
  if (scratch.length < SUMS * width * height) scratch = new Float32Array(SUMS * width * height);
  const sums = scratch;
  const [across, down] = [reach[0] / cell[0], reach[1] / cell[1]];

  function spread(u, v, value, opacity) {
    const x = ((u + 0.5) * scale[0] + shift[0] - left) / cell[0] - 0.5;
    const y = ((v + 0.5) * scale[1] + shift[1] - top) / cell[1] - 0.5;
    const [distance, sign] = [Math.min(Math.abs(value), 1e30), Math.sign(value)];
    const lastRow = Math.min(y + down, height - 1);
    for (let row = Math.max(Math.ceil(y - down), 0); row <= lastRow; row++) {
      const room = 1 - ((row - y) / down) ** 2;
      const half = across * Math.sqrt(room);
      const last = Math.min(x + half, width - 1);
      for (let column = Math.max(Math.ceil(x - half), 0); column <= last; column++) {
        const offset = (column - x) / across;
        const weight = (room - offset * offset) * (room - offset * offset);
        const at = SUMS * (row * width + column);
        sums[at] += weight;
        sums[at + 1] += weight * distance;
        sums[at + 2] += weight * sign;
        sums[at + 3] += weight * opacity;
      }
    }
  }

  for (const { part, spans, horizontal } of cuts) {
    for (let span = 0; span < spans.length; span += 4) {
      for (let step = 0; step < spans[span + 2]; step++) {
        spread(spans[span] + (horizontal ? step : 0), spans[span + 1] + (horizontal ? 0 : step), source.values[spans[span + 3] + step], part.opacity);
      }
    }
  }
  const [clear, solid] = rules.edge;
  const made = raster(old, width, height, (words) => {
    for (let pixel = 0, at = 0; pixel < words.length; pixel++, at += SUMS) {
      const weight = sums[at];
      if (weight === 0) continue;
      if (weight > clear) {
        const alpha = (255 * clamp((weight - clear) / (solid - clear), 0, 1) * sums[at + 3]) / weight + 0.5;
        words[pixel] = (colourOf((sums[at + 2] < 0 ? -sums[at + 1] : sums[at + 1]) / weight) & 0xffffff) | (alpha << 24);
      }
      sums[at] = sums[at + 1] = sums[at + 2] = sums[at + 3] = 0;
    }
  });
  return { ...made, place: [left, top, width * cell[0], height * cell[1]] };
}

// Turning one slice of a layer into pixels. Their place is in voxel indices: voxel u covers u to u + 1.

import { clamp } from "./dom.js";

export const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
const packed = ([red, green, blue]) => (0xff000000 | (blue << 16) | (green << 8) | red) >>> 0;
export const unpacked = (pixel) => [pixel & 255, (pixel >> 8) & 255, (pixel >> 16) & 255];
const tables = new Map();

// 256 pixels that run through some colours.
export function colourTable(colours) {
  const key = colours.join();
  if (!tables.has(key)) {
    const stops = colours.map(channels);
    const shade = (_, level) => {
      const place = (level / 255) * (stops.length - 1);
      const [low, high] = [stops[Math.floor(place)], stops[Math.ceil(place)]];
      return packed(low.map((part, channel) => Math.round(part + (high[channel] - part) * (place % 1))));
    };
    tables.set(key, Uint32Array.from({ length: 256 }, shade));
  }
  return tables.get(key);
}

// From a value to its pixel under a colour bar. Only a bar with `negative` colours minds the sign.
export function colouring({ colours, negative }, [low, high]) {
  const [above, below] = [colourTable(colours), colourTable(negative ?? colours)];
  return (value) => (value < 0 ? below : above)[Math.round(255 * clamp((Math.abs(value) - low) / (high - low), 0, 1))];
}

export function raster(old, width, height, fill) {
  const fits = old?.pixels.width === width && old.pixels.height === height;
  const { canvas, pixels } = fits ? old : { canvas: new OffscreenCanvas(width, height), pixels: new ImageData(width, height) };
  const words = new Uint32Array(pixels.data.buffer);
  if (fits) words.fill(0);
  fill(words);
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(pixels, 0, 0);
  return { canvas, pixels };
}

// Only the pixels within `visible`, which is left, top, right and bottom.
export function imageRaster(block, { across, right, down }, slice, [low, high], table, grey, visible, old) {
  const { data, start, step, shape, strides } = block;
  const span = (axis, from, to) => [from, to].map((place) => clamp(Math.floor((place - start[axis]) / step[axis]), 0, shape[axis]));
  const [u0, u1] = span(right, visible[0] - step[right], visible[2] + 2 * step[right]);
  const [v0, v1] = span(down, visible[1] - step[down], visible[3] + 2 * step[down]);
  const [width, height] = [u1 - u0, v1 - v0];
  if (!width || !height) return null;
  const depth = Math.min(Math.round((slice - start[across]) / step[across]), shape[across] - 1);
  const first = depth * strides[across] + u0 * strides[right] + v0 * strides[down];
  const scale = 255 / (high - low);
  const level = (value) => Math.min(Math.max((value - low) * scale + 0.5, 0), 255) | 0;
  // The inner loop follows the scan's memory.
  const rowsFirst = strides[right] <= strides[down];
  const [outer, inner] = rowsFirst ? [height, width] : [width, height];
  const [jump, stride] = rowsFirst ? [strides[down], strides[right]] : [strides[right], strides[down]];
  const [lineStep, pixelStep] = rowsFirst ? [width, 1] : [1, width];
  const made = raster(old, width, height, (words) => {
    for (let line = 0; line < outer; line++) {
      let from = first + line * jump;
      let to = line * lineStep;
      for (let count = 0; count < inner; count++, from += stride, to += pixelStep) {
        const value = data[from];
        if (!block.colour) words[to] = value === value ? table[level(value)] : 0;
        else if (grey) words[to] = table[level((value + data[from + 1] + data[from + 2]) / 3)];
        else words[to] = 0xff000000 | (level(data[from + 2]) << 16) | (level(data[from + 1]) << 8) | level(value);
      }
    }
  });
  const corner = (axis, first) => start[axis] + first * step[axis] + 0.5 - step[axis] / 2;
  return { ...made, place: [corner(right, u0), corner(down, v0), width * step[right], height * step[down]] };
}

// `shade` is a colour, or for a field a function from a value to a pixel.
export function sparseRaster(source, cuts, shade, old) {
  if (!cuts.length) return null;
  const [left, top, right, bottom] = [0, 1, 2, 3].map((side) =>
    cuts.reduce((edge, { box }) => (side < 2 ? Math.min : Math.max)(edge, box[side]), cuts[0].box[side]),
  );
  const width = right - left;
  const made = raster(old, width, bottom - top, (words) => {
    const plain = typeof shade === "string" && packed(channels(shade));
    for (const { part, spans, horizontal } of cuts) {
      const alpha = (Math.round(255 * part.opacity) << 24) | 0xffffff;
      for (let span = 0; span < spans.length; span += 4) {
        let to = (spans[span + 1] - top) * width + spans[span] - left;
        for (let count = 0; count < spans[span + 2]; count++, to += horizontal ? 1 : width) {
          words[to] = alpha & (plain || shade(source.values[spans[span + 3] + count]));
        }
      }
    }
  });
  return { ...made, place: [left, top, width, bottom - top] };
}

// Fetching the layers' data, and finding the part of it that lies in a slice. payloads.py writes the format.

import { clamp } from "./dom.js";

const TYPES = { uint8: Uint8Array, int16: Int16Array, uint16: Uint16Array, float32: Float32Array };

async function download(address, signal) {
  const response = await fetch(new URL(address, document.baseURI), { signal });
  if (!response.ok) throw new Error(await response.text());
  // Filling one buffer of the known size takes half the time of arrayBuffer() on a large scan.
  const bytes = new Uint8Array(Number(response.headers.get("Content-Length")));
  const reader = response.body.getReader();
  for (let at = 0, part; !(part = await reader.read()).done; at += part.value.length) bytes.set(part.value, at);
  return bytes;
}

export async function inflated(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Uint8Array(await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer());
}

function unpack(bytes) {
  const length = new DataView(bytes.buffer).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(bytes.subarray(4, 4 + length)));
  return { header, buffer: bytes.buffer, offset: 4 + length };
}

class Source {
  ready = false;
  version = 0;
  stopper = new AbortController();

  // `enclosed` is the data itself, if it came with the scene.
  constructor(address, changed, enclosed) {
    Object.assign(this, { address, changed, enclosed });
  }

  async fetch(query, take) {
    this.busy = true;
    try {
      take(unpack(await (this.enclosed ? inflated(this.enclosed) : download(this.address + query, this.stopper.signal))));
      this.ready = true;
    } catch (error) {
      this.error = error.message;
    }
    this.busy = false;
    this.version++;
    if (!this.stopper.signal.aborted) this.changed();
  }
}

// Runs of voxels in named parts, with `width` values for each voxel if it is a field.
export class Sparse extends Source {
  constructor(...settings) {
    super(...settings);
    this.fetch("", ({ header, buffer, offset }) => {
      Object.assign(this, header);
      const count = this.parts.reduce((sum, part) => sum + part.runs, 0);
      this.runs = new Int32Array(buffer, offset, 4 * count);
      this.values = new Float32Array(buffer, offset + 16 * count);
    });
  }

  // For each part that meets the slice: its box, and its spans as u, v, length and the place of the first value.
  cut({ across, right, down }, slice) {
    const { runs, along } = this;
    const found = [];
    let at = 0;
    let value = 0;
    for (const part of this.parts) {
      const spans = [];
      const box = [Infinity, Infinity, -Infinity, -Infinity];
      for (const end = at + 4 * part.runs; at < end; value += runs[at + 3], at += 4) {
        const depth = slice - runs[at + across];
        if (depth < 0 || depth >= (along === across ? runs[at + 3] : 1)) continue;
        const u = runs[at + right];
        const v = runs[at + down];
        const length = along === across ? 1 : runs[at + 3];
        spans.push(u, v, length, value + depth);
        box[0] = Math.min(box[0], u);
        box[1] = Math.min(box[1], v);
        box[2] = Math.max(box[2], u + (along === right ? length : 1));
        box[3] = Math.max(box[3], v + (along === down ? length : 1));
      }
      if (spans.length) found.push({ part, spans, box, horizontal: along === right });
    }
    return found;
  }

  // The parts that hold a voxel, each with its value there.
  at(voxel) {
    const { runs, along } = this;
    const [a, b] = [0, 1, 2].filter((axis) => axis !== along);
    const found = [];
    let at = 0;
    let value = 0;
    for (const part of this.parts) {
      for (const end = at + 4 * part.runs; at < end; value += runs[at + 3], at += 4) {
        if (runs[at + a] !== voxel[a] || runs[at + b] !== voxel[b]) continue;
        const depth = voxel[along] - runs[at + along];
        if (depth >= 0 && depth < runs[at + 3]) found.push({ part, value: this.values[value + depth] });
      }
    }
    return found;
  }

  // The values of the slice's voxel that holds a place, or else of the nearest within some pixels of it.
  nearest(plane, place, voxelSize, snap) {
    let [least, found] = [snap, null];
    for (const { spans, horizontal } of this.cut(plane, Math.floor(place[plane.across]))) {
      for (let span = 0; span < spans.length; span += 4) {
        const offsets = [place[plane.right] - spans[span], place[plane.down] - spans[span + 1]];
        const along = horizontal ? 0 : 1;
        const step = clamp(Math.floor(offsets[along]), 0, spans[span + 2] - 1);
        offsets[along] -= step;
        const gap = Math.hypot(...offsets.map((offset, axis) => Math.max(-offset, offset - 1, 0) * voxelSize[axis]));
        if (gap <= least) [least, found] = [gap, (spans[span + 3] + step) * this.width];
      }
    }
    return found === null ? null : this.values.subarray(found, found + this.width);
  }

  // For each slice that holds any of the field: its voxel with the largest distance.
  worstBySlice(across) {
    const { runs, along, values } = this;
    const slices = [];
    for (let at = 0, value = 0; at < runs.length; at += 4) {
      for (let step = 0; step < runs[at + 3]; step++, value++) {
        const slice = runs[at + across] + (along === across ? step : 0);
        const distance = Math.abs(values[value]);
        if (distance <= slices[slice]?.distance) continue;
        slices[slice] = { distance, voxel: [0, 1, 2].map((axis) => runs[at + axis] + (axis === along ? step : 0)) };
      }
    }
    return slices.filter(Boolean);
  }
}

// Where each number is among a vertex's, after its three indices.
export const VERTEX = { voxel: 3, error: 6, slight: 7, length: 8 };

// Surfaces, whose `places` and `normals` are in the world.
export class Meshes extends Source {
  constructor(...settings) {
    super(...settings);
    this.fetch("", ({ header, buffer, offset }) => {
      const take = (Kind, count) => new Kind(buffer, (offset += 4 * count) - 4 * count, count);
      const toWorld = (voxel) => header.matrix.map((row) => voxel.reduce((sum, place, axis) => sum + place * row[axis], 0));
      this.meshes = header.meshes.map(({ name, colour, vertices, triangles }) => ({
        name,
        colour,
        toWorld,
        vertices: take(Float32Array, VERTEX.length * vertices),
        places: take(Float32Array, 3 * vertices),
        normals: take(Float32Array, 3 * vertices),
        triangles: take(Int32Array, 3 * triangles),
      }));
    });
  }
}

const toBlock = ({ header, buffer, offset }) => ({ ...header, data: new TYPES[header.type](buffer, offset) });

// An image: first a coarse overview, then full detail of all of it or, if it is too large, around the crosshair.
export class Dense extends Source {
  constructor(...settings) {
    super(...settings);
    this.fetch("", (loaded) => (this.overview = toBlock(loaded)));
  }

  refine(cursor, shape) {
    if (!this.ready || this.busy || this.error || this.enclosed || this.overview.step.every((step) => step === 1)) return;
    const block = this.detail;
    const roomy = (axis) => {
      const [low, high, margin] = [block.start[axis], block.start[axis] + block.shape[axis], block.shape[axis] / 10];
      return (low === 0 || cursor[axis] > low + margin) && (high === shape[axis] || cursor[axis] < high - margin);
    };
    if (!block || ![0, 1, 2].every(roomy)) this.fetch(`?around=${cursor}`, (loaded) => (this.detail = toBlock(loaded)));
  }

  // The blocks to draw for a slice, the coarsest first.
  blocks({ across, right, down }, slice, shape) {
    const block = this.detail;
    if (!block || slice < block.start[across] || slice >= block.start[across] + block.shape[across]) return [this.overview];
    return block.shape[right] === shape[right] && block.shape[down] === shape[down] ? [block] : [this.overview, block];
  }

  // The values at a voxel, or none while only the overview has it.
  at(voxel) {
    const block = this.detail ?? this.overview;
    const index = voxel.map((place, axis) => place - block.start[axis]);
    if (index.some((place, axis) => place < 0 || place >= block.shape[axis] || block.step[axis] > 1)) return [];
    const at = index.reduce((sum, place, axis) => sum + place * block.strides[axis], 0);
    return [...block.data.subarray(at, at + (block.colour ? 3 : 1))];
  }
}

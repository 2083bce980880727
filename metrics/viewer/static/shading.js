// Triangles to pixels, without WebGL, which a browser with no GPU may lack. Larger depths are nearer to the eye.

import { channels } from "./rasters.js";
import { VERTEX } from "./sources.js";

const LIGHT = [-0.36, -0.48, 0.8]; // From the upper left, in the screen's axes.
const HALFWAY = [-0.19, -0.253, 0.949]; // Between the light and the eye.

// Each vertex's place and normal in the screen's axes. `camera` has the rows that take the world there.
export function project({ places, normals }, { rows, scale, shift }) {
  const [onScreen, turned] = [new Float32Array(places.length), new Float32Array(places.length)];
  rows.forEach(([a, b, c], axis) => {
    for (let at = 0; at < places.length; at += 3) {
      onScreen[at + axis] = scale * (a * places[at] + b * places[at + 1] + c * places[at + 2]) + shift[axis];
      turned[at + axis] = a * normals[at] + b * normals[at + 1] + c * normals[at + 2];
    }
  });
  return { onScreen, turned };
}

// For each pixel: the nearest triangle or -1, its depth, and the weights of its second and third corner.
export function rasterise({ triangles }, { onScreen: p }, width, height) {
  const nearest = new Int32Array(width * height).fill(-1);
  const [depths, seconds, thirds] = [0, 1, 2].map(() => new Float32Array(width * height));
  for (let at = 0; at < triangles.length; at += 3) {
    const a = 3 * triangles[at], b = 3 * triangles[at + 1], c = 3 * triangles[at + 2];
    const x = p[a], y = p[a + 1], bx = p[b] - x, by = p[b + 1] - y, cx = p[c] - x, cy = p[c + 1] - y;
    const area = bx * cy - by * cx;
    if (area >= 0) continue; // It faces away.
    const left = Math.max(Math.ceil(x + Math.min(0, bx, cx) - 0.5), 0);
    const right = Math.min(x + Math.max(0, bx, cx) - 0.5, width - 1);
    const bottom = Math.min(y + Math.max(0, by, cy) - 0.5, height - 1);
    for (let row = Math.max(Math.ceil(y + Math.min(0, by, cy) - 0.5), 0); row <= bottom; row++) {
      for (let column = left; column <= right; column++) {
        const dx = column + 0.5 - x, dy = row + 0.5 - y;
        const second = (dx * cy - dy * cx) / area, third = (bx * dy - by * dx) / area;
        if (second < -1e-4 || third < -1e-4 || second + third > 1.0001) continue;
        const depth = p[a + 2] + second * (p[b + 2] - p[a + 2]) + third * (p[c + 2] - p[a + 2]);
        const pixel = row * width + column;
        if (nearest[pixel] >= 0 && depth <= depths[pixel]) continue;
        nearest[pixel] = at;
        depths[pixel] = depth;
        seconds[pixel] = second;
        thirds[pixel] = third;
      }
    }
  }
  return { nearest, depths, seconds, thirds };
}

// A number that each vertex has, at a pixel.
function between({ triangles }, { nearest, seconds, thirds }, pixel, values, stride, offset) {
  const at = nearest[pixel];
  const first = values[stride * triangles[at] + offset];
  return first + seconds[pixel] * (values[stride * triangles[at + 1] + offset] - first) + thirds[pixel] * (values[stride * triangles[at + 2] + offset] - first);
}

// The vertex nearest to a pixel that the surface covers.
export function vertexAt({ triangles }, { nearest, seconds, thirds }, pixel) {
  const weights = [1 - seconds[pixel] - thirds[pixel], seconds[pixel], thirds[pixel]];
  return triangles[nearest[pixel] + weights.indexOf(Math.max(...weights))];
}

// For each vertex: its red, green and blue on the screen.
function lit({ vertices }, { turned }, colourOf) {
  const colours = new Float32Array(turned.length);
  for (let at = 0; at < turned.length; at += 3) {
    const facing = turned[at] * LIGHT[0] + turned[at + 1] * LIGHT[1] + turned[at + 2] * LIGHT[2];
    const glint = 46 * Math.max(turned[at] * HALFWAY[0] + turned[at + 1] * HALFWAY[1] + turned[at + 2] * HALFWAY[2], 0) ** 24;
    const colour = colourOf(vertices.subarray((at / 3) * VERTEX.length));
    for (let channel = 0; channel < 3; channel++) colours[at + channel] = colour[channel] * (0.42 + 0.58 * Math.max(facing, 0)) + glint;
  }
  return colours;
}

export function paintSurface(bytes, mesh, projected, covered, colourOf) {
  const colours = lit(mesh, projected, colourOf);
  for (let pixel = 0; pixel < covered.nearest.length; pixel++) {
    if (covered.nearest[pixel] < 0) continue;
    for (let channel = 0; channel < 3; channel++) bytes[4 * pixel + channel] = between(mesh, covered, pixel, colours, 3, channel);
  }
}

// Only where it stands clear of the solid surface, by `clearance`. It is strongest where it is seen edge on.
export function paintGhost(bytes, mesh, projected, covered, solid, clearance) {
  const colour = channels(mesh.colour);
  for (let pixel = 0; pixel < covered.nearest.length; pixel++) {
    if (covered.nearest[pixel] < 0) continue;
    const ahead = solid.nearest[pixel] < 0 ? 1 : Math.min((covered.depths[pixel] - solid.depths[pixel]) / clearance - 1, 1) / 2;
    if (ahead <= 0) continue;
    const edgeOn = 1 - Math.abs(between(mesh, covered, pixel, projected.turned, 3, 2));
    const opacity = ahead * (0.2 + 0.55 * edgeOn * edgeOn);
    for (let channel = 0; channel < 3; channel++) bytes[4 * pixel + channel] += opacity * (colour[channel] - bytes[4 * pixel + channel]);
  }
}

// The visible stretches of the line in which a slice cuts the surface, as four coordinates each.
export function section({ vertices, triangles }, { onScreen }, covered, width, axis, slice, slack) {
  const stretches = [];
  for (let at = 0; at < triangles.length; at += 3) {
    const a = vertices[VERTEX.length * triangles[at] + axis] - slice;
    const b = vertices[VERTEX.length * triangles[at + 1] + axis] - slice;
    const c = vertices[VERTEX.length * triangles[at + 2] + axis] - slice;
    if (a > 0 === b > 0 && a > 0 === c > 0) continue;
    const heights = [a, b, c];
    const ends = [0, 1, 2].filter((corner) => heights[corner] > 0 !== heights[(corner + 1) % 3] > 0).map((corner) => {
      const next = (corner + 1) % 3;
      const share = heights[corner] / (heights[corner] - heights[next]);
      return [0, 1, 2].map((part) => (1 - share) * onScreen[3 * triangles[at + corner] + part] + share * onScreen[3 * triangles[at + next] + part]);
    });
    const [x, y, depth] = ends[0].map((part, number) => (part + ends[1][number]) / 2);
    const pixel = Math.floor(y) * width + Math.floor(x);
    if (!(covered.nearest[pixel] >= 0) || depth > covered.depths[pixel] - slack) stretches.push([ends[0][0], ends[0][1], ends[1][0], ends[1][1]]);
  }
  return stretches;
}

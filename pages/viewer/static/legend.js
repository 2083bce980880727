// The key to the colours. It is a canvas, so that a saved figure has it too.

import { fitCanvas, short } from "./dom.js";

export const LEGEND_HEIGHT = 22;

export function drawLegend(canvas, width, keys, bar, [low, high]) {
  const context = fitCanvas(canvas, width, LEGEND_HEIGHT);
  const middle = LEGEND_HEIGHT / 2;
  context.clearRect(0, 0, width, LEGEND_HEIGHT);
  Object.assign(context, { font: '12px "Source Sans", sans-serif', textBaseline: "middle" });
  let x = 8;
  const write = (text, gap) => {
    context.fillStyle = "#dfe3e8";
    context.fillText(text, x, middle + 1);
    x += context.measureText(text).width + gap;
  };
  for (const [colour, text] of keys) {
    context.fillStyle = colour;
    context.fillRect(x, middle - 4, 12, 8);
    x += 16;
    write(text, 12);
  }
  const ends = [low, high].map((value) => short(Number(value.toPrecision(3))));
  if (bar) {
    const words = context.measureText(bar.label + ends.join("")).width + 30;
    const length = Math.max(Math.min(170, width - x - words), 30);
    x = Math.max(width - length - words, x);
    write(bar.label, 10);
    write(ends[0], 5);
    const gradient = context.createLinearGradient(x, 0, x + length, 0);
    bar.colours.forEach((colour, at) => gradient.addColorStop(at / (bar.colours.length - 1), colour));
    context.fillStyle = gradient;
    context.fillRect(x, middle - 5, length, 10);
    x += length + 5;
    write(ends[1], 0);
  }
  canvas.ariaLabel = [...keys.map(([, text]) => text), ...(bar ? [`${bar.label} from ${ends.join(" to ")}`] : [])].join(", ");
}

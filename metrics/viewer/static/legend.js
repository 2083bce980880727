// The key to the colours. It is a canvas, so that a saved figure has it too.

import { fitCanvas, short } from "./dom.js";

const LINE = 22;
const BAR_LENGTH = 170;

// Where the keys and the bar do not fit on one line, they take two.
export function drawLegend(canvas, width, keys, bar, [low, high], isClipped) {
  const font = '12px "Source Sans", sans-serif';
  const measure = (text) => Object.assign(canvas.getContext("2d"), { font }).measureText(text).width;
  const ends = [low, high].map((value) => short(Number(value.toPrecision(3))));
  const top = (isClipped ? "≥ " : "") + ends[1];
  const scale = !bar ? [] : [...(bar.negative ? [`${isClipped ? "≤ " : ""}−${ends[1]}`, bar.negative.toReversed(), `±${ends[0]}`] : [ends[0]]), bar.colours, top];
  const keysEnd = keys.reduce((sum, [, text]) => sum + 28 + measure(text), 8);
  const words = bar ? [bar.label, ...scale.filter((part) => typeof part === "string")].reduce((sum, text) => sum + measure(text) + 9, 4) : 0;
  const lines = bar && keys.length && keysEnd + words + BAR_LENGTH / 2 > width ? 2 : 1;
  canvas.style.height = `${lines * LINE}px`;

  const context = fitCanvas(canvas, width, lines * LINE);
  context.clearRect(0, 0, width, lines * LINE);
  Object.assign(context, { font, textBaseline: "middle" });
  let [x, middle] = [8, LINE / 2];
  const write = (text, gap) => {
    context.fillStyle = "#dfe3e8";
    context.fillText(text, x, middle + 1);
    x += measure(text) + gap;
  };
  for (const [colour, text] of keys) {
    context.fillStyle = colour;
    context.fillRect(x, middle - 4, 12, 8);
    x += 16;
    write(text, 12);
  }
  if (bar) {
    const length = Math.max(Math.min(BAR_LENGTH, width - words - (lines > 1 ? 8 : keysEnd)), 30);
    [x, middle] = [width - length - words, (lines - 0.5) * LINE];
    write(bar.label, 10);
    for (const part of scale) {
      if (typeof part === "string") write(part, 4);
      else {
        const size = bar.negative ? length / 2 : length;
        context.fillStyle = context.createLinearGradient(x, 0, x + size, 0);
        part.forEach((colour, at) => context.fillStyle.addColorStop(at / (part.length - 1), colour));
        context.fillRect(x, middle - 5, size, 10);
        x += size + 4;
      }
    }
  }
  canvas.ariaLabel = [...keys.map(([, text]) => text), ...(bar ? [`${bar.label} from ${ends[0]} to ${top}`] : [])].join(", ");
}

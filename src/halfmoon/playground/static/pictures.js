// Paints what frames.py describes: pictures of numbered colours, curves, and the rows of the data.

import { brief, stroke, surface, write } from "./dom.js";

const SHADES = 64;
const PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b3294", "#8c6d31", "#555555"];
export const [BLUE, ORANGE] = PALETTE;

/** Past the palette, hues a golden angle apart. */
function channels(k) {
  if (k < PALETTE.length) return [1, 3, 5].map((at) => parseInt(PALETTE[k].slice(at, at + 2), 16));
  return [0, 2.1, 4.2].map((turn) => Math.round(125 + 100 * Math.cos(2.4 * k + turn)));
}
export const colour = (k) => `rgb(${channels(k)})`;

const tints = new Map();
/** From white towards a colour, as the four bytes of a pixel. */
function tint(code, depth) {
  const key = 2 * code + (depth > 0.5);
  if (!tints.has(key)) {
    const share = (depth * (code % SHADES)) / (SHADES - 1);
    const bytes = [...channels(Math.floor(code / SHADES)).map((value) => 255 + share * (value - 255)), 255];
    tints.set(key, new Uint32Array(Uint8ClampedArray.from(bytes).buffer)[0]);
  }
  return tints.get(key);
}

function codes(base64) {
  const bytes = atob(base64), numbers = new Uint16Array(bytes.length / 2);
  for (let k = 0; k < numbers.length; k++) numbers[k] = bytes.charCodeAt(2 * k) | (bytes.charCodeAt(2 * k + 1) << 8);
  return numbers;
}

const scratches = new Map();
/** A network's or neuron's outputs in a square. `strong` colours are for pictures with no rows on top. */
export function paintOutputs(pen, outputs, x, y, size, strong = false) {
  if (Array.isArray(outputs)) {
    const points = outputs.map((height, k) => [x + (size * (k + 0.5)) / outputs.length, y + size * (1 - height)]);
    pen.save();
    pen.beginPath();
    pen.rect(x, y, size, size);
    pen.clip();
    Object.assign(pen, { fillStyle: "#fff" }).fill();
    stroke(pen, points, ORANGE, Math.max(size / 110, 1.6));
    pen.restore();
  } else {
    const numbers = codes(outputs), side = Math.sqrt(numbers.length);
    if (!scratches.has(side)) scratches.set(side, new OffscreenCanvas(side, side));
    const pixels = Uint32Array.from(numbers, (code) => tint(code, strong ? 0.9 : 0.42));
    scratches.get(side).getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), side), 0, 0);
    pen.drawImage(scratches.get(side), x, y, size, size);
  }
  Object.assign(pen, { strokeStyle: "#8a9099", lineWidth: 1 }).setLineDash([]);
  pen.strokeRect(x + 0.5, y + 0.5, size - 1, size - 1);
}

/** The rows of a scene, drawn once for each size. Training rows are filled, and test rows hollow. */
export class Rows {
  constructor(scene) {
    this.scene = scene;
    this.layers = new Map();
  }

  layer(size, withTest) {
    const key = `${size} ${withTest} ${devicePixelRatio}`;
    if (!this.layers.has(key)) {
      const canvas = new OffscreenCanvas(1, 1), { pen } = surface(canvas, size, size);
      const radius = Math.max((size / 75) * Math.min((40 / this.scene.training.places.length) ** 0.28, 1), 0.45);
      if (withTest) this.dots(pen, this.scene.test, size, radius, true);
      this.dots(pen, this.scene.training, size, radius, false);
      this.layers.set(key, canvas);
    }
    return this.layers.get(key);
  }

  dots(pen, rows, size, radius, hollow) {
    const numbers = rows.colours && codes(rows.colours);
    rows.places.forEach(([x, y], k) => {
      const code = numbers ? numbers[k] : SHADES - 1;
      const ink = `rgb(${new Uint8Array(Uint32Array.of(tint(code, 0.9)).buffer).slice(0, 3)})`;
      const edge = hollow ? ink : this.scene.classes.length || !numbers || radius < 1.5 ? "#0000" : "#0008";
      Object.assign(pen, { fillStyle: hollow ? "#fff" : ink, strokeStyle: edge, lineWidth: radius / 2.2 });
      pen.beginPath();
      pen.arc(size * x, size * (1 - y), radius, 0, 2 * Math.PI);
      pen.fill();
      pen.stroke();
    });
  }
}

export function paintSmall(canvas, outputs, rows, size) {
  const { pen } = surface(canvas, size, size);
  paintOutputs(pen, outputs, 0, 0, size);
  pen.drawImage(rows.layer(size, false), 0, 0, size, size);
}

export function paintLarge(canvas, outputs, rows, letter) {
  const { pen, width } = surface(canvas);
  const margin = Math.ceil(1.3 * letter), size = width - margin;
  paintOutputs(pen, outputs, margin, 0, size);
  pen.drawImage(rows.layer(size, true), margin, 0, size, size);
  rows.scene.axes.forEach(({ name, ends, isDate }, upright) => {
    const digits = Math.min(3 + Math.max(Math.floor(Math.log10(Math.abs(ends[0]) / (ends[1] - ends[0]))), 0), 12);
    const [low, high] = ends.map((end) => (isDate ? new Date(end * 864e5).toISOString().slice(0, 10) : brief(end, digits)));
    pen.save();
    pen.translate(upright ? margin / 2 : margin, upright ? size : size + margin / 2);
    if (upright) pen.rotate(-Math.PI / 2);
    write(pen, low, 0, 0, "left", "middle", letter, size / 4);
    write(pen, name.length > 26 ? `${name.slice(0, 25)}…` : name, size / 2, 0, "center", "middle", letter, size * 0.48);
    write(pen, high, size, 0, "right", "middle", letter, size / 4);
    pen.restore();
  });
}

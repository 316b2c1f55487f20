// Paints what frames.py describes: pictures of numbered colours, curves, and the rows of the data.

import { stroke, surface, write } from "./canvas.js";
import { brief } from "./dom.js";

const SHADES = 64;
const PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b3294", "#8c6d31", "#555555"];
export const [BLUE, ORANGE] = PALETTE;

/** Past the palette, hues a golden angle apart. */
function channels(k) {
  if (k < PALETTE.length) return [1, 3, 5].map((at) => parseInt(PALETTE[k].slice(at, at + 2), 16));
  return [0, 2.1, 4.2].map((turn) => Math.round(125 + 100 * Math.cos(2.4 * k + turn)));
}
export const colour = (k) => `rgb(${channels(k)})`;

/** Each code's tint from white towards its colour, as the four bytes of a pixel. They are worked out when first met. */
function tints(depth) {
  const known = new Uint32Array(2 ** 16);
  const workOut = (code) => {
    const share = (depth * (code % SHADES)) / (SHADES - 1);
    const bytes = [...channels(Math.floor(code / SHADES)).map((value) => 255 + share * (value - 255)), 255];
    return new Uint32Array(Uint8ClampedArray.from(bytes).buffer)[0];
  };
  return (code) => (known[code] ||= workOut(code));
}
const [pale, strong, GREY] = [tints(0.42), tints(0.9), 0xff666666];

function codes(base64) {
  const bytes = atob(base64), numbers = new Uint16Array(bytes.length / 2);
  for (let k = 0; k < numbers.length; k++) numbers[k] = bytes.charCodeAt(2 * k) | (bytes.charCodeAt(2 * k + 1) << 8);
  return numbers;
}

const scratches = new Map();
/** A network's or neuron's outputs in a square. It is pale if rows will be drawn on top. */
export function paintOutputs(pen, outputs, x, y, size, bare = false) {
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
    if (!scratches.has(side)) scratches.set(side, [new OffscreenCanvas(side, side).getContext("2d"), new ImageData(side, side)]);
    const [scratch, image] = scratches.get(side), pixels = new Uint32Array(image.data.buffer), tint = bare ? strong : pale;
    for (let k = 0; k < pixels.length; k++) pixels[k] = tint(numbers[k]);
    scratch.putImageData(image, 0, 0);
    pen.drawImage(scratch.canvas, x, y, size, size);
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
      const side = Math.max(Math.round(size * devicePixelRatio), 1), image = new ImageData(side, side), canvas = new OffscreenCanvas(side, side);
      const radius = Math.max((side / 75) * Math.min((40 / this.scene.training.places.length) ** 0.28, 1), 0.45);
      if (withTest) this.dots(image, this.scene.test, radius, true);
      this.dots(image, this.scene.training, radius, false);
      canvas.getContext("2d").putImageData(image, 0, 0);
      this.layers.set(key, canvas);
    }
    return this.layers.get(key);
  }

  dots(image, rows, radius, hollow) {
    const numbers = rows.colours && codes(rows.colours);
    const edged = numbers && !this.scene.classes.length && radius >= 1.5; // a pale value needs an edge to be seen
    rows.places.forEach(([across, up], k) => {
      const [x, y, ink] = [image.width * across, image.width * (1 - up), strong(numbers ? numbers[k] : SHADES - 1)];
      if (hollow || edged) disc(image, x, y, 1.22 * radius, hollow ? ink : GREY);
      disc(image, x, y, hollow || edged ? 0.78 * radius : radius, hollow ? strong(0) : ink);
    });
  }
}

/** Lays a smooth disc over the pixels. A canvas takes ten times as long, which a slider cannot wait for. */
function disc({ data, width }, x, y, radius, ink) {
  for (let row = Math.max(Math.floor(y - radius), 0); row < Math.min(y + radius, width); row++) {
    for (let column = Math.max(Math.floor(x - radius), 0); column < Math.min(x + radius, width); column++) {
      const cover = Math.min(radius + 0.5 - Math.sqrt((column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2), 1, 3 * radius * radius);
      if (cover <= 0) continue;
      const at = 4 * (row * width + column), opacity = cover + (data[at + 3] / 255) * (1 - cover);
      for (let k = 0; k < 3; k++) data[at + k] += (((ink >>> (8 * k)) & 255) - data[at + k]) * (cover / opacity);
      data[at + 3] = 255 * opacity;
    }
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

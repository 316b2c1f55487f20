// Loss against epochs, both on log scales.

import { stroke, surface, write } from "./canvas.js";
import { brief } from "./dom.js";
import { BLUE, ORANGE } from "./pictures.js";
import { say } from "./words.js";

export const [OTHER_SEEDS, OTHER_SIDE] = ["#b9c0c9", "#1c1c1c"];
const [LEAST, MOST] = [1e-10, 1e6];

/** Each seed's [log10(1 + epochs), log10(training loss), log10(test loss)], thinned to what a chart can show. */
export class History {
  seeds = [];

  record(seeds) {
    this.states = seeds.map((one) => one.state);
    seeds.forEach(({ epochs, losses }, k) => {
      const points = (this.seeds[k] ??= []);
      if (points.at(-1)?.[1] === Math.log10(MOST) && !(losses[0] !== null && losses[0] < MOST)) return; // it has left the chart
      if (points.length > 1 && points.at(-1)[0] - points.at(-2)[0] < 0.012) points.pop();
      points.push([1 + epochs, ...losses.map((loss) => Math.min(Math.max(loss ?? MOST, LEAST), MOST))].map(Math.log10));
    });
  }
}

/** The powers of ten that hold every history, so that the charts of a race can be compared. */
export function extentOf(histories) {
  const extent = { right: 1, low: Infinity, high: -Infinity };
  for (const [x, ...losses] of histories.flatMap((history) => history.seeds.flat())) {
    extent.right = Math.max(extent.right, x);
    extent.low = Math.min(extent.low, ...losses.map(Math.floor));
    extent.high = Math.max(extent.high, ...losses.map((loss) => Math.ceil(3 * loss) / 3));
  }
  return { ...extent, low: Math.min(extent.low, Math.floor(extent.high) - 2) };
}

export function paintChart(canvas, history, rival, seed, { right, low, high }, letter) {
  const { pen, width, height } = surface(canvas);
  const [left, top, bottom] = [3.2 * letter, letter / 2, height - 1.3 * letter];
  const across = (x) => left + ((width - left - 4) * x) / right;
  const down = (y) => bottom - ((bottom - top) * (y - low)) / (high - low);

  for (let power = low; power <= high; power += high - low > 8 ? 2 : 1) {
    stroke(pen, [[left, down(power)], [width, down(power)]], "#e3e6ea", 1);
    write(pen, Math.abs(power) > 3 ? `1e${power}` : brief(10 ** power), left - 4, Math.min(down(power), bottom - letter / 2), "right", "middle", letter);
  }
  for (let epochs = 1; Math.log10(1 + epochs) <= right; epochs *= 10) {
    const x = across(Math.log10(1 + epochs));
    stroke(pen, [[x, top], [x, bottom]], "#e3e6ea", 1);
    write(pen, epochs, Math.min(x, width - 0.3 * letter * String(epochs).length), height, "center", "bottom", letter);
  }
  write(pen, say("epochs"), 0, height, "left", "bottom", letter, left);
  stroke(pen, [[left, top], [left, bottom], [width, bottom]], "#8a9099", 1);

  const curve = (points, which) => points.map((point) => [across(point[0]), down(point[which])]);
  for (const points of history.seeds) stroke(pen, curve(points, 1), OTHER_SEEDS, 1);
  if (rival) stroke(pen, curve(rival.seeds[seed], 1), OTHER_SIDE, letter / 8, [2, 4]);
  for (const [which, colour] of [[2, ORANGE], [1, BLUE]]) {
    const points = curve(history.seeds[seed], which);
    stroke(pen, points, colour, letter / 5);
    Object.assign(pen, { fillStyle: colour }).fillRect(...points.at(-1).map((at) => at - 3), 6, 6);
  }
  if (history.states[seed] === "diverged") {
    const [x, y] = curve(history.seeds[seed], 1).at(-1);
    write(pen, `↑ ${say("diverged")}`, Math.min(x + letter / 2, width - 6 * letter), y + letter / 2, "left", "middle", letter);
  }
}

/** The least loss of each generation, with the first and the last written out. */
export function paintEvolution(canvas, losses, letter) {
  const { pen, width, height } = surface(canvas), [high, low, bottom] = [losses[0], losses.at(-1), height - 1.5 * letter];
  const down = (loss) => letter / 2 + ((bottom - letter) * (high - loss)) / (high - low || 1);
  stroke(pen, [[1, 0], [1, bottom], [width, bottom]], "#8a9099", 1);
  stroke(pen, losses.map((loss, k) => [1 + ((width - 2) * k) / (losses.length - 1), down(loss)]), BLUE, letter / 5);
  const ends = [[1, high], [losses.length, low]].map(([number, loss]) => say("generation", { number, loss: brief(loss) }));
  ends.forEach((words, k) => write(pen, words, k * width, height, k ? "right" : "left", "bottom", letter));
  canvas.ariaLabel = ends.join("; ");
}

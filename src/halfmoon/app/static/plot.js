// Charts in SVG, drawn in CSS pixels so that their text is the page's own size.

import { element } from "./dom.js";
import { amount, dated, shortened, svg } from "./parts.js";

export const INKS = 9; // the classes ink-k and stroke-k in the style sheet
const DATE_STEPS = [1 / 1440, 1 / 96, 1 / 24, 1 / 4, 1 / 2, 1, 2, 7, 14];
const MONTH_STEPS = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600];

/** The first days of months, about `rough` days apart. */
function monthTicks([low, high], rough) {
  const step = MONTH_STEPS.find((months) => 31 * months >= rough) ?? 1200, month = (days) => Math.floor(days / 30.436875 / step);
  const firsts = Array.from({ length: month(high) - month(low) + 2 }, (_, k) => Date.UTC(1970, (month(low) + k) * step) / 864e5);
  return firsts.filter((day) => day >= low && day <= high);
}

/** About `wanted` round values within a span, and at least two. */
export function ticks([low, high], wanted, isDate = false) {
  const rough = (high - low) / Math.max(wanted, 1), power = 10 ** Math.floor(Math.log10(rough));
  const step = (isDate && DATE_STEPS.find((one) => one >= rough)) || power * [1, 2, 5, 10].find((one) => one * power >= rough * 0.9);
  const first = Math.ceil(low / step - 1e-9);
  const even = () => Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, k) => (first + k) * step);
  const found = isDate && rough > DATE_STEPS.at(-1) ? monthTicks([low, high], rough) : even();
  return found.length < 2 && wanted < 8 ? ticks([low, high], wanted + 0.4, isDate) : found;
}

export function spanOf(values, margin = 0.05) {
  const known = values.filter((value) => value !== null);
  const [low, high] = [known.reduce((a, b) => Math.min(a, b), Infinity), known.reduce((a, b) => Math.max(a, b), -Infinity)];
  const room = (high - low) * margin || (high > low ? 0 : Math.abs(high) * 0.05 || 1);
  return [low - room, high + room];
}

/** An axis is {span, title?, isDate?, labels?}. Labels stand at 0, 1, 2 and so on. */
class Plot {
  constructor({ width, height, letter }, x, y) {
    const marks = (axis, room, each) => {
      if (axis.labels) {
        const every = Math.ceil((axis.labels.length * (each ? 1.1 : 3.4) * letter) / room), most = Math.floor((room * every) / axis.labels.length / (0.62 * letter));
        return axis.labels.map((label, k) => [k, shortened(label, each ? 12 : most)]).filter(([k]) => k % every === 0);
      }
      const spell = (value) => (axis.isDate ? dated(value) : amount(value, axis.span[1] - axis.span[0]));
      const longest = Math.max(...ticks(axis.span, 3, axis.isDate).map((value) => spell(value).length));
      const gap = letter * (each ?? Math.max(0.75 * longest + 1, 4.2)), found = ticks(axis.span, Math.max(room / gap, 1.5), axis.isDate);
      const crowded = !each && (room * (found[1] - found[0])) / (axis.span[1] - axis.span[0]) < 0.78 * letter * longest;
      return found.filter((_, k) => !(crowded && k % 2)).map((value) => [value, spell(value)]);
    };
    const [top, bottom] = [letter / 2, height - letter * (x.title ? 3.2 : 1.6)];
    const upright = marks(y, bottom - top, 3.2);
    const left = letter * (0.62 * Math.max(...upright.map(([, words]) => words.length), 2) + (y.title ? 2.4 : 0.8)), right = width - letter;
    this.area = { left, top, width: right - left, height: bottom - top };
    this.x = (value) => left + ((value - x.span[0]) / (x.span[1] - x.span[0])) * (right - left);
    this.y = (value) => bottom - ((value - y.span[0]) / (y.span[1] - y.span[0])) * (bottom - top);

    const write = (words, across, down, anchor, more) => svg("text", { x: across, y: down, "text-anchor": anchor, "dominant-baseline": "central", ...more }, words);
    const inside = (across, words) => Math.min(across, width - 0.31 * letter * words.length);
    const middle = (top + bottom) / 2;
    this.marks = svg("svg", { x: left, y: top, width: right - left, height: bottom - top, viewBox: `${left} ${top} ${right - left} ${bottom - top}` });
    this.svg = svg(
      "svg",
      { width, height, "aria-hidden": true },
      ...upright.flatMap(([value, words]) => [
        svg("line", { class: "rule", x1: left, x2: right, y1: this.y(value), y2: this.y(value) }),
        write(words, left - 0.45 * letter, this.y(value), "end"),
      ]),
      ...marks(x, right - left).map(([value, words]) => write(words, inside(this.x(value), words), bottom + letter, "middle")),
      svg("line", { class: "axis", x1: left, x2: right, y1: bottom, y2: bottom }),
      x.title ? write(shortened(x.title, Math.floor(width / letter)), (left + right) / 2, height - 0.8 * letter, "middle", { class: "title" }) : "",
      y.title ? write(shortened(y.title, Math.floor(height / letter)), 0.7 * letter, middle, "middle", { class: "title", transform: `rotate(-90 ${0.7 * letter} ${middle})` }) : "",
      this.marks,
    );
  }

  points(xs, ys) {
    return xs.flatMap((x, k) => (ys[k] === null ? [] : [`${this.x(x).toFixed(1)},${this.y(ys[k]).toFixed(1)}`]));
  }

  line(xs, ys, className) {
    this.marks.append(svg("polyline", { points: this.points(xs, ys).join(" "), class: className }));
  }

  band(xs, lows, highs, className = "band") {
    this.marks.append(svg("polygon", { points: [...this.points(xs, lows), ...this.points(xs, highs).reverse()].join(" "), class: className }));
  }

  dots(xs, ys, className, r) {
    xs.forEach((x, k) => x === null || ys[k] === null || this.marks.append(svg("circle", { cx: this.x(x), cy: this.y(ys[k]), r, class: className })));
  }
}

/** `draw(plot)` is called at each change of size, and by `redraw()`. `plot(x, y)` makes a Plot that fills the chart. */
export function chart(description, draw) {
  const picture = element("div", { className: "picture", role: "img", ariaLabel: description });
  const holder = element("div", { className: "chart" }, picture);
  let size = null, last = null;
  holder.redraw = () => {
    if (!size?.width) return;
    draw((x, y) => {
      const key = JSON.stringify([size, x, y]);
      if (last?.key !== key) { // a drag changes only the marks
        last = Object.assign(new Plot(size, x, y), { key });
        picture.replaceChildren(last.svg);
        for (const [name, value] of Object.entries(last.area)) holder.style.setProperty(`--${name}`, `${value}px`);
      }
      last.marks.replaceChildren();
      return last;
    });
  };
  new ResizeObserver(([{ contentRect: { width, height } }]) => {
    size = { width, height, letter: 0.8 * parseFloat(getComputedStyle(document.documentElement).fontSize) };
    holder.redraw();
  }).observe(holder);
  return holder;
}

export const legend = (entries) =>
  element("p", { className: "key" }, ...entries.map(([className, words]) => element("span", {}, element("i", { className }), words)));

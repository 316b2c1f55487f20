// The first screen: a file of one's own, or an example.

import { pickFile, session } from "./api.js";
import { language, say } from "./language.js";
import { box, button, icon, svg, text } from "./parts.js";
import { change, openFile, openModel } from "./store.js";

/** A sketch of each kind of job. */
function sketch(example) {
  const scatter = (k, phase) => Math.sin(12.9898 * k + phase) * Math.cos(3.7 * k * k + phase);
  const dots = (count, place, className) => Array.from({ length: count }, (_, k) => svg("circle", { r: 2.4, class: className, ...place(k) }));
  const line = (from, to, height, className) => {
    const points = Array.from({ length: to - from + 1 }, (_, k) => `${from + k},${height(from + k).toFixed(1)}`);
    return svg("polyline", { points: points.join(" "), class: className });
  };
  const rise = (x) => 70 - 58 * (1 - Math.exp(-x / 75));
  const cycle = (x) => 42 + 19 * Math.sin(x / 6.5) + 7 * Math.sin(x / 3.25 + 1);
  const cloud = (x, y, k) => dots(24, (n) => ({ cx: x + 30 * scatter(n, k), cy: y + 17 * scatter(n + 40, 2 * k + 1) }), `ink-${k}`);
  const marks = {
    concrete: () => [...dots(40, (k) => ({ cx: 14 + 5.4 * k, cy: rise(4 + 5.4 * k) + 9 * scatter(k, 0) }), "ink-0"), line(10, 230, (x) => rise(x - 10), "stroke-1")],
    pumps: () => [...cloud(50, 50, 0), ...cloud(120, 28, 1), ...cloud(188, 50, 2)],
    electricity: () => [line(10, 165, cycle, "stroke-0"), line(165, 230, cycle, "stroke-1")],
  }[example]();
  return svg("svg", { viewBox: "0 0 240 80", "aria-hidden": true }, ...marks);
}

export function openView() {
  const example = (name) =>
    button(`example-${name}`, [sketch(name), text("b", say(`${name}_job`)), text("span", say(`${name}_about`))], () => change("open_example", { name, language }), "example");
  return [
    box("welcome", text("h1", say("welcome")), text("p", say("promise"))),
    box(
      "drop",
      icon("upload"),
      text("h2", say("drop")),
      box("actions", button("open-table", say("open_table"), () => pickFile(openFile), "primary"), button("open-model", say("open_model"), () => pickFile(openModel))),
      text("small", say("accepted", { limit: session.limit / 1e6 })),
    ),
    text("h2", say("examples")),
    box("examples", ...["concrete", "pumps", "electricity"].map(example)),
  ];
}

// Everything that is shown of one recipe.

import { History, OTHER_SEEDS, OTHER_SIDE, paintChart, paintEvolution } from "./chart.js";
import { paintDiagram } from "./diagram.js";
import { $, brief, element, isOff, keepingFocus, turnOff } from "./dom.js";
import { translate } from "./language.js";
import { BLUE, ORANGE, colour, paintLarge, paintSmall } from "./pictures.js";
import { say } from "./words.js";

const MOST_KEYS = 40;
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function key(mark, ink, text) {
  const sample = element("i", { ariaHidden: "true" }, mark);
  sample.style.color = ink;
  return element("span", {}, sample, text);
}

function workedStep({ row, command, stages }, title, open) {
  const parts = [element("h2", {}, title + say("worked", { row })), element("p", { className: "legend" }, say("notation"))];
  if (!command) parts.push(element("p", {}, say("not_textbook")));
  for (const [stage, lines] of Object.entries(stages)) {
    const entries = Object.entries(lines).flatMap(([formula, matrix]) => [
      element("dt", {}, formula),
      element("dd", {}, ...matrix.map((line) => element("span", {}, matrix.length > 1 ? `[${line.join(" ")}]` : line.join(" ")))),
    ]);
    parts.push(element("h3", {}, say(stage)), element("dl", {}, ...entries));
  }
  if (command) parts.push(element("details", { open }, element("summary", { id: `command-${title[0] ?? ""}` }, say("command")), element("pre", {}, command)));
  return parts;
}

export class Side {
  /** `actions` has choose(seed), python(place) and model(place). */
  constructor(place, seeds, actions) {
    [this.top, this.detail] = $("#side").content.cloneNode(true).children;
    this.tiles = Array.from({ length: seeds }, (_, k) => {
      const radio = element("input", { type: "radio", name: `seed-${place}`, onchange: () => actions.choose(k) });
      return element("label", {}, radio, element("canvas"), element("span"));
    });
    $(".seeds", this.top).append(...this.tiles);
    for (const name of ["python", "model"]) $(`.${name}`, this.top).onclick = ({ target }) => isOff(target) || actions[name](place);
    const diagram = $(".diagram", this.detail);
    diagram.onpointermove = diagram.onpointerdown = ({ offsetX, offsetY }) => this.pick(...this.neuronAt(offsetX, offsetY));
    diagram.onfocus = () => this.neuron ?? this.pick(1, 0);
    diagram.onkeydown = (event) => {
      if (!(event.key in MOVES)) return;
      event.preventDefault();
      this.pick(...(this.neuron ?? [1, 0]).map((at, k) => at + MOVES[event.key][k]));
    };
    $("#sides").append(this.top);
    $("#details").append(this.detail);
    translate(document);
  }

  restart() {
    this.history = new History();
    this.neuron = null;
  }

  /** Shows the numbers of neuron k in layer m, or of the nearest that there is. */
  pick(m, k) {
    const { biases } = this.anatomy.frame, within = (value, low, high) => Math.min(Math.max(value, low), high);
    m = within(m, 1, biases.length);
    this.neuron = [m, within(k, 0, biases[m - 1].length - 1)];
    this.paintAnatomy();
  }

  paintAnatomy() {
    const { frame, names, letter } = this.anatomy, [m, k] = this.neuron ?? [];
    this.neuronAt = paintDiagram($(".diagram", this.detail), frame, names, this.neuron, letter);
    const numbers = this.neuron ? `W${m}[${k + 1}] = ${frame.weights[m - 1][k].join("  ")}\nb${m}[${k + 1}] = ${frame.biases[m - 1][k]}` : "";
    $(".neuron", this.detail).textContent = numbers;
  }

  set hidden(hidden) {
    this.top.hidden = this.detail.hidden = hidden;
  }

  /** `rival` is the other side of a race, if there is one. `picked` is the reader's seed, which a frame may lag. */
  paint(frame, { rows, seed, picked, name, rival, extent, letter }) {
    const { scene } = rows, size = this.tiles[0].clientWidth, chosen = frame.seeds[seed];
    paintLarge($(".large", this.top), frame.outputs, rows, letter);
    paintChart($(".chart", this.top), this.history, rival?.history, seed, extent, letter);
    this.anatomy = { frame, letter, names: scene.axes.slice(0, scene.isCurve ? 1 : 2).map((axis) => axis.name) };
    this.paintAnatomy();
    $(".evolution", this.detail).hidden = !frame.evolution.length;
    if (frame.evolution.length) paintEvolution($(".evolution canvas", this.detail), frame.evolution, letter);
    frame.seeds.forEach(({ outputs, losses, state }, k) => {
      const [radio, canvas, caption] = this.tiles[k].children;
      paintSmall(canvas, outputs, rows, size);
      this.tiles[k].className = state;
      caption.textContent = state === "diverged" ? say(state) : brief(losses[0], 2);
      Object.assign(radio, { checked: k === picked, ariaLabel: `${say("seed", { seed: k })}: ${caption.textContent}` });
    });

    const sizes = frame.responses.map((layer) => layer.length).join("-"), prefix = rival ? `${name.letter} · ` : "";
    const score = scene.classes.length ? say("accuracy", { share: (100 * frame.score).toFixed(1) }) : say("rmse", { error: brief(frame.score) });
    const status = [say("epoch", { epochs: +chosen.epochs.toFixed(chosen.epochs < 10 ? 3 : 0) })];
    if (chosen.state !== "diverged") status.push(score);
    if (chosen.state !== "running") status.push(say(`stopped_${chosen.state}`));
    turnOff($(".model", this.top), chosen.state === "diverged");
    $("h2", this.top).textContent = `${prefix}${sizes}, ${name.optimizer}`;
    $(".status", this.top).textContent = status.join(" · ");
    $(".chosen", this.top).textContent = say(scene.classes.length ? "boundary" : "fit", { seed });
    $(".anatomy", this.detail).textContent = prefix + say("network", { seed });
    $(".seeds", this.top).ariaLabel = say("seeds");
    $(".large", this.top).ariaLabel = `${$(".chosen", this.top).textContent}: ${status.join(", ")}`;
    $(".diagram", this.detail).ariaLabel = `${say("network", { seed })}: ${sizes}`;
    this.paintKeys(scene, chosen, rival && name.other);
    $(".chart", this.top).ariaLabel = `${say("loss")}: ${$(".curves", this.top).textContent}`;

    const worked = $(".worked", this.detail);
    const wasOpen = $("details", worked)?.open;
    worked.hidden = !frame.step;
    keepingFocus(() => worked.replaceChildren(...(frame.step ? workedStep(frame.step, prefix, wasOpen) : [])));
  }

  paintKeys(scene, chosen, rivalName) {
    const { classes, target, isCurve } = scene;
    const labels = classes.length ? classes.slice(0, MOST_KEYS) : isCurve ? [] : target.ends.map((end, k) => `${target.name} ${k ? "≥" : "≤"} ${brief(end)}`);
    $(".key", this.top).replaceChildren(
      ...labels.map((label, k) => key("■", colour(k), label)),
      key("●", "", say("training_rows", { rows: scene.rows[0] })),
      key("○", "", say("test_rows", { rows: scene.rows[1] })),
    );
    $(".curves", this.top).replaceChildren(
      key("━", BLUE, `${say("training")} ${brief(chosen.losses[0])}`),
      key("━", ORANGE, `${say("test")} ${brief(chosen.losses[1])}`),
      key("━", OTHER_SEEDS, say("other_seeds")),
      rivalName ? key("┅", OTHER_SIDE, rivalName) : "",
    );
  }
}

// The profiler: a curve for each input, through a point that the reader moves.

import { ask, latestOnly } from "./api.js";
import { contourCard } from "./contour.js";
import { element, select } from "./dom.js";
import { say, sentence } from "./language.js";
import { optimiserCard } from "./optimiser.js";
import { amount, box, button, dated, icon, named, percent, text, widen } from "./parts.js";
import { INKS, chart, legend, spanOf } from "./plot.js";
import { runHeading } from "./results.js";
import { store } from "./store.js";

const PAGE = 12; // curves at a time
const STEPS = 200; // of a line, from end to end

export const axisOf = (input) => (input.labels ? { span: [-0.5, input.labels.length - 0.5], labels: input.labels } : { span: input.span, isDate: input.isDate });

export const spelled = (input, value) => input.labels?.[value] ?? (input.isDate ? dated(value) : String(+value.toPrecision(8)));

/** The value that is this share of the way along an input's axis, with no more digits than a hand can mean. */
export function valueAt(input, share) {
  if (input.labels) return Math.min(Math.floor(share * input.labels.length), input.labels.length - 1);
  const [low, high] = input.span, value = low + share * (high - low);
  const decimals = input.isWhole ? 0 : Math.min(Math.max(2 - Math.floor(Math.log10((high - low) / 2)), 0), 20);
  return Math.min(Math.max(+value.toFixed(decimals), low), high);
}

/** One input: its curve, the line over it, and a box for its value. */
function curveCard(input, place, view) {
  const { state, move, outputs, isClasses } = view, x = axisOf(input), id = `value-${place}`;
  const drawing = chart(say("curve_of", input), (plot) => {
    const curve = view.profile?.curves[place];
    if (!curve) return;
    const axes = plot(x, { span: view.span }), at = state.point[place];
    const isOverlaid = isClasses && outputs.length <= INKS, series = isOverlaid ? outputs.keys() : [state.output];
    curve.doubtful.forEach((isDoubtful, k) => {
      const edges = [-1, 1].map((side) => (curve.x[k] + (input.labels ? curve.x[k] + side : (curve.x[k + side] ?? curve.x[k]))) / 2);
      if (isDoubtful) axes.band(edges, [view.span[0], view.span[0]], [view.span[1], view.span[1]], "doubtful");
    });
    if (view.hasIntervals) {
      const [low, high] = [curve.low[state.output], curve.high[state.output]];
      if (input.labels) curve.x.forEach((k, j) => axes.band([k - 0.22, k + 0.22], [low[j], low[j]], [high[j], high[j]]));
      else axes.band(curve.x, low, high);
    }
    for (const k of series) {
      const ink = isClasses ? k % INKS : 0;
      if (input.labels) axes.dots(curve.x, curve.values[k], `ink-${ink}`, 3.5);
      else axes.line(curve.x, curve.values[k], `stroke-${ink}`);
    }
    axes.line([at, at], view.span, "cursor");
    axes.dots([at], [view.profile.values[isOverlaid ? view.profile.named : state.output]], "knob", 4.5);
  });

  const slider = element("input", { id: `line-${place}`, type: "range", ariaLabel: say("line_of", input) });
  if (input.labels) {
    Object.assign(slider, { className: "stepped", min: 0, max: input.labels.length - 1, oninput: () => move({ [place]: +slider.value }) });
    slider.style.setProperty("--labels", input.labels.length);
  } else {
    const most = input.isWhole ? Math.min(input.span[1] - input.span[0], STEPS) : STEPS;
    Object.assign(slider, { min: 0, max: most, oninput: () => move({ [place]: valueAt(input, slider.value / most) }) });
  }
  drawing.append(slider);

  const typed = () => (input.isDate ? Date.parse(`${field.value.replace(" ", "T")}${field.value.length > 10 ? "Z" : ""}`) / 864e5 : Number(field.value.trim().replace(/,(?!\d{3}$)|(?<=^-?0),/, ".") || NaN));
  const field = input.labels
    ? select(input.labels.map((label, k) => [k, label]), null, (k) => move({ [place]: k }), { id })
    : element("input", { id, type: "text", inputMode: "decimal", onchange: () => move(Math.abs(typed()) < 1e100 ? { [place]: typed() } : {}) });

  const showValue = () => {
    const value = state.point[place], [low, high] = x.span;
    field.value = input.labels ? value : spelled(input, value);
    widen(field);
    Object.assign(slider, { value: input.labels ? value : (slider.max * (value - low)) / (high - low), ariaValueText: spelled(input, value) });
  };
  const label = named("label", input.name, 36, { htmlFor: id });
  return Object.assign(box("card curve", box("curve-head", label, field), drawing), { showValue, redraw: drawing.redraw });
}

function predictionParts({ profile, state, outputs, isClasses, target, knowsRows, hasIntervals }) {
  const { caution } = profile;
  const verdict = box(caution ? "verdict doubt" : "verdict", icon(caution ? "caution" : "good"), text("p", sentence(caution ?? (knowsRows ? "no_caution" : "within_range"))));
  if (isClasses) {
    const share = say("probability_is", { share: percent(profile.values[profile.named]) });
    return [box("answer", text("h2", say("predicted_of", { name: target })), text("strong", outputs[profile.named]), text("span", share)), verdict];
  }
  const k = state.output, width = (hasIntervals && 10 * (profile.high[k] - profile.low[k])) || undefined;
  const [value, low, high] = [profile.values, profile.low, profile.high].map((values) => values && amount(values[k], width, true));
  return [box("answer", text("h2", say("predicted_of", { name: outputs[k] })), text("strong", value), hasIntervals && text("span", say("interval_is", { low, high }))), verdict];
}

export function exploreView(run, details) {
  const { inputs, outputs, isClasses, order } = details.model, start = () => inputs.map((input) => input.typical);
  const state = (details.explored ??= { point: start(), output: 0, page: 0 });
  const view = { ...details.model, run, state, profile: null, span: isClasses ? [-0.06, 1.06] : null, move };
  const shown = order.slice(state.page * PAGE, (state.page + 1) * PAGE);
  const cards = shown.map((place) => curveCard(inputs[place], place, view));
  const prediction = Object.assign(box("card prediction"), { role: "status", id: "prediction" });
  const contour = inputs.length > 1 && contourCard(view);

  const refresh = latestOnly(async () => {
    const profile = (view.profile = await ask("profile", { run: run.number, point: state.point, shown }));
    if (!isClasses) {
      const reach = spanOf(Object.values(profile.curves).flatMap((curve) => [curve.values, curve.low, curve.high].flatMap((values) => values?.[state.output] ?? [])), 0.03);
      const before = view.span ?? details.model.spans[state.output] ?? reach; // it only grows, so that curves do not jump
      view.span = [Math.min(before[0], reach[0]), Math.max(before[1], reach[1])];
    }
    prediction.replaceChildren(...predictionParts(view));
    for (const one of cards) one.redraw();
    contour?.refresh?.();
  });

  function move(changes) {
    Object.assign(state.point, changes);
    for (const one of cards) one.showValue();
    refresh();
  }

  const redrawWith = (name) => (value) => {
    state[name] = value;
    store.redraw();
  };
  const pages = Array.from({ length: Math.ceil(inputs.length / PAGE) }, (_, k) => [k, say("inputs_from", { first: k * PAGE + 1, last: Math.min((k + 1) * PAGE, inputs.length) })]);
  const key = isClasses && outputs.length <= INKS ? outputs.map((name, k) => [`ink-${k}`, name]) : [[`ink-${isClasses ? state.output % INKS : 0}`, outputs[state.output]]];
  move({});
  return [
    runHeading(
      "explore",
      run,
      pages.length > 1 && select(pages, state.page, redrawWith("page"), { id: "page", ariaLabel: say("inputs_shown") }),
      outputs.length > 1 && select(outputs.map((name, k) => [k, name]), state.output, redrawWith("output"), { id: "output", ariaLabel: say("output_shown") }),
      button("restart", say("typical_values"), () => move(start())),
    ),
    prediction,
    box(
      "profiler",
      box("", box("curves", ...cards), legend([...key, ...(view.hasIntervals ? [["band", say("interval", { level: 90 })]] : []), ["doubtful", say("doubtful")], ["cursor", say("drag")]])),
      contour,
    ),
    optimiserCard(view),
  ];
}

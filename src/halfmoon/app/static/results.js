// A run: its progress, then its scores beside those of earlier runs, and its report.

import { address, ask, save } from "./api.js";
import { $, element } from "./dom.js";
import { language, say, sentence } from "./language.js";
import { amount, box, button, card, count, grid, heading, icon, named, percent, text } from "./parts.js";
import { chart, legend, spanOf } from "./plot.js";
import { absorb, go, optionsForm, store } from "./store.js";

const MOST_BARS = 10;

export const runName = (run) => `${run.number} · ${run.title}`;
const settingsOf = (run) => run.settings.map((one) => say(one)).join(" · ") || say(run.isOpened ? "saved_model" : "default_settings");
export const runHeading = (view, run, ...actions) => heading(say("titled", { kind: say(view), name: run.title }), `${say("model_number", run)} · ${run.file} · ${settingsOf(run)}`, ...actions);

async function remove(run, next) {
  absorb(await ask("remove", { run: run.number }));
  go(next, store.runs.at(-1)?.number);
}

export function showProgress(run) {
  const bar = $(`#progress-${run.number}`);
  if (!bar) return;
  bar.value = run.fraction;
  $("#stage").textContent = say(run.stage);
  $("#elapsed").textContent = say("elapsed", { share: Math.floor(100 * run.fraction), seconds: Math.floor(run.seconds) });
}

export function progressView(run) {
  if (run.failure) {
    const form = optionsForm(() => remove(run, "data"));
    return [runHeading("results", run), box("question", ...form.question(run.failure), box("answers", button("back", say("back_to_data"), () => remove(run, "data"))))];
  }
  const bar = element("progress", { id: `progress-${run.number}`, ariaLabel: say("fitting") });
  const cancel = button("cancel", say("cancel"), () => remove(run, "data"));
  queueMicrotask(() => showProgress(run));
  return [
    runHeading("results", run),
    card(say("fitting"), "waiting", element("p", { id: "stage" }), bar, box("actions", element("small", { id: "elapsed" }), cancel), text("small", say("carry_on"))),
    comparison(run),
  ];
}

function scatter({ name, actual, predicted }) {
  const span = spanOf([...actual, ...predicted]);
  const drawing = chart(say("scatter"), (plot) => {
    const axes = plot({ span, title: say("actual_of", { name }) }, { span, title: say("predicted") });
    axes.line(span, span, "guide");
    axes.dots(actual, predicted, "ink-0 faint", actual.length > 600 ? 1.8 : 2.8);
  });
  return card(say("scatter"), "figure", drawing);
}

function confusion({ classes, counts, total }) {
  const shaded = (row, k) =>
    row.map((number, j) => {
      const cell = text("span", number ? count(number) : "·", j === k ? "hit" : "miss");
      cell.style.setProperty("--share", number && 0.12 + (0.4 * number) / row.reduce((a, b) => a + b));
      return cell;
    });
  const table = grid([say("actual_by_predicted"), ...classes], counts.map((row, k) => [classes[k], ...shaded(row, k)]), "confusion");
  return card(say("confusion"), "figure", table, total > classes.length && text("small", say("some_classes", { shown: classes.length, total })));
}

/** Without a `level` it is a test run, which has no interval. */
export function forecast({ name, isDate, level, past, ahead }) {
  const title = say(level ? "forecast_of" : "backtest_of", { name });
  const x = { span: spanOf([...past.times, ...ahead.times], 0), isDate };
  const drawing = chart(title, (plot) => {
    const axes = plot(x, { span: spanOf([...past.values, ...ahead.values, ...(level ? [...ahead.low, ...ahead.high] : [])]), title: name });
    if (level) axes.band(ahead.times, ahead.low, ahead.high, "band warm");
    axes.line(past.times, past.values, "stroke-0");
    axes.line(ahead.times, ahead.values, "stroke-1");
    if (ahead.times.length === 1) axes.dots(ahead.times, ahead.values, "ink-1", 4);
  });
  const band = level ? [["band warm", say("interval", { level: +(100 * level).toFixed(1) })]] : [];
  return card(title, "figure wide", drawing, legend([["ink-0", say("actual")], ["ink-1", say("predicted")], ...band]));
}

function importance(shares) {
  const most = Math.max(...shares.map(([, share]) => share));
  const rows = shares.flatMap(([name, share]) => {
    const bar = element("i");
    bar.style.width = `${(100 * Math.max(share, 0)) / most}%`;
    return [named("dt", name, 28), element("dd", {}, box("bar", bar), percent(share))];
  });
  return card(say("importance"), "", element("dl", { className: "bars" }, ...rows));
}

const facts = (lines) =>
  element("dl", { className: "facts" }, ...lines.flatMap(([name, words]) => [text("dt", name ? say(name) : ""), text("dd", say(words))]));

function comparison(current) {
  const runs = store.runs.filter((run) => run.scores.length);
  if (runs.length < (current.scores.length ? 2 : 1)) return null;
  const labels = [...new Set(runs.flatMap((run) => run.scores.map((score) => say(score.label))))];
  const row = (run) => [
    element("a", { href: `#results/${run.number}`, ariaCurrent: run === current ? "true" : null }, runName(run)),
    text("span", `${run.file} · ${settingsOf(run)}`, "words"),
    ...labels.map((label) => run.scores.find((score) => say(score.label) === label)?.text ?? ""),
    amount(+run.seconds.toFixed(1)),
  ];
  return card(say("comparison"), "", grid([say("model"), text("span", say("settings"), "words"), ...labels, say("seconds")], runs.map(row), "comparison"));
}

export function resultsView(run, { results, downloads }) {
  const saveForecast = () => save("download", { run: run.number, what: "forecast", language });
  const top = runHeading(
    "results",
    run,
    button("remove", say("remove_model"), () => confirm(say("sure", run)) && remove(run, "results")),
    run.canExplore && button("to-explore", say("explore"), () => go("explore"), "primary"),
    downloads.some((one) => one.what === "forecast") && button("save-forecast", [icon("export"), say("save_forecast")], saveForecast, "primary"),
  );
  if (!results) return [top, card(null, "", text("p", say("no_scores"))), comparison(run)];
  const tile = ({ label, text: value, remark }) => box("card tile", text("h2", say(label)), text("strong", value), remark && text("small", say(remark)));
  const figures = results.figures.map((figure) => ({ scatter, confusion, forecast })[figure.kind](figure));
  return [
    top,
    ...results.warnings.map((warning) => box("caution", icon("caution"), text("p", sentence(warning)))),
    box("tiles", ...run.scores.map(tile)),
    box("figures", ...figures, box("stack", results.importance.length && importance(results.importance.slice(0, MOST_BARS)), card(say("method"), "", facts(results.notes)))),
    comparison(run),
  ];
}

export function reportView(run) {
  const wait = box("wait", say("drawing_report"));
  const frame = element("iframe", { title: say("report"), sandbox: "allow-same-origin", src: address(`report/${run.number}/${language}`), onload: () => wait.remove() });
  const download = button("save-report", [icon("export"), say("download")], () => save("download", { run: run.number, what: "report", language }));
  return [runHeading("report", run, download), box("card paper", wait, frame)];
}

// The rail of steps and models, and which screen is on show. The address holds both: #explore/2.

import { Complaint, ask, session, working } from "./api.js";
import { dataView } from "./data.js";
import { $, element, keepingFocus } from "./dom.js";
import { exploreView } from "./explore.js";
import { exportView } from "./export.js";
import { language, say, sentence, speak } from "./language.js";
import { Line } from "./line.js";
import { openView } from "./open.js";
import { box, button, icon, text } from "./parts.js";
import { predictView } from "./predict.js";
import { progressView, reportView, resultsView, runName, showProgress } from "./results.js";
import { absorb, chosenRun, openFile, store } from "./store.js";
import "./words.js";

const isDone = (run) => Boolean(run) && !run.isRunning && !run.failure;
const VIEWS = {
  open: { show: openView, isOffered: () => true },
  data: { show: dataView, isOffered: () => Boolean(store.source) },
  results: { show: resultsView, isOffered: (run) => Boolean(run), ofRun: true },
  report: { show: reportView, isOffered: (run) => isDone(run) && !run.isOpened, ofRun: true },
  explore: { show: exploreView, isOffered: (run) => isDone(run) && run.canExplore, ofRun: true },
  predict: { show: predictView, isOffered: isDone, ofRun: true },
  export: { show: exportView, isOffered: isDone, ofRun: true },
};

let shown = null, drawings = 0;

function drawRail() {
  const run = chosenRun();
  const step = ([name, view]) => {
    const link = element("a", { id: `step-${name}`, ariaCurrent: name === shown ? "page" : null }, icon(name), say(name));
    return Object.assign(link, view.isOffered(run) ? { href: `#${name}${run ? `/${run.number}` : ""}` } : { role: "link", ariaDisabled: "true" });
  };
  const model = (one) => {
    const href = `#${VIEWS[shown].ofRun && VIEWS[shown].isOffered(one) ? shown : "results"}/${one.number}`;
    const state = one.isRunning ? element("progress", { value: one.fraction, ariaLabel: say("fitting") }) : text("small", summaryOf(one));
    return element("a", { id: `model-${one.number}`, href, ariaCurrent: one === run ? "true" : null }, text("b", runName(one)), state);
  };
  keepingFocus(() => {
    $("#steps").replaceChildren(...Object.entries(VIEWS).map(step));
    $("#models").replaceChildren(store.runs.length ? text("h2", say("models")) : "", ...store.runs.toReversed().map(model));
  });
  for (const code of ["en", "zh"]) $(`#lang-${code}`).ariaPressed = String(code === language);
}

function summaryOf({ failure, isOpened, scores: [first] }) {
  if (failure) return say("stopped");
  return isOpened ? say("saved_model") : say("titled", { kind: say(first.label), name: first.text });
}

async function draw() {
  const [wanted, number] = location.hash.slice(1).split("/"), drawing = ++drawings;
  store.chosen = Number(number);
  const run = chosenRun(), before = shown;
  shown = [wanted, "results", "data", "open"].find((name) => Object.hasOwn(VIEWS, name) && VIEWS[name].isOffered(run));
  drawRail();
  const view = VIEWS[shown], needsDetails = view.ofRun && isDone(run);
  if (needsDetails && !store.details.has(run.number)) store.details.set(run.number, await ask("details", { run: run.number }));
  if (drawing !== drawings) return;

  const parts = view.ofRun && !needsDetails ? progressView(run) : view.show(run, store.details.get(run?.number));
  const scrolled = [...document.querySelectorAll("#view, #view [data-scroll]")].map((one) => [one.id, one.scrollLeft, one.scrollTop]);
  const hadFocus = $("#view").contains(document.activeElement);
  $("#view").className = shown;
  keepingFocus(() => $("#view").replaceChildren(...parts.filter(Boolean)));
  for (const [id, left, top] of scrolled) $(`#${id}`)?.scrollTo(...(before === shown ? [left, top] : [0, 0]));
  if (hadFocus && document.activeElement === document.body) $("#view").focus({ preventScroll: true });
  $("#view .question")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  document.title = `${say(shown)} · halfmoon`;
}

/** Only the run's own screens are drawn again, so that nothing being typed elsewhere is lost. */
function drawProgress(number) {
  const run = store.runs.find((one) => one.number === number);
  if (run?.isRunning) showProgress(run);
  if (!run?.isRunning && VIEWS[shown].ofRun && number === (store.chosen || number)) draw();
  else drawRail();
}

function complain({ text: words, ...values }) {
  const close = button("dismiss", say("close"), () => $("#alert").replaceChildren());
  $("#alert").replaceChildren(box("", text("p", sentence(words, values))), words === "closed" ? "" : close);
}

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Complaint)) return;
  event.preventDefault();
  complain(event.reason.about);
});

speak(new URLSearchParams(location.search).get("lang") ?? navigator.language.slice(0, 2));
const line = new Line(() => complain(greeting.complaint ?? { text: "closed" }), `?token=${sessionStorage.token ?? ""}`);
const greeting = await line.greeting;
if (greeting.complaint) await new Promise(() => complain(greeting.complaint));

sessionStorage.token = greeting.token;
Object.assign(session, { token: greeting.token, limit: greeting.limit });
Object.assign(store, { forms: greeting.forms, optimiser: greeting.optimiser, redraw: draw, redrawProgress: drawProgress });
absorb(await working("starting_up", ask("state")));

for (const code of ["en", "zh"]) {
  $(`#lang-${code}`).onclick = () => {
    speak(code);
    history.replaceState(null, "", `?lang=${code}${location.hash}`);
    draw();
  };
}
addEventListener("hashchange", () => {
  $("#alert").replaceChildren();
  draw();
});
addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  const [file] = event.dataTransfer.files;
  if (!file) return;
  event.preventDefault();
  (store.onDrop?.[shown] ?? openFile)(file);
});
draw();

// What the page knows of its session, and the moves that change it. The server holds the truth, so a reload loses nothing.

import { ask, send, working } from "./api.js";
import { Form } from "./forms.js";

const POLL_MS = 250;

export const store = {
  forms: {}, // for each mode, the `fields` of its options, and their names in each of its `parts`
  optimiser: {}, // the fields of its options
  source: null, // the open table
  runs: [], // each fit or opened model
  chosen: null, // the number of the run on show
  details: new Map(), // of finished runs, by number
  redraw() {},
  redrawProgress() {},
};

export const chosenRun = () => store.runs.find((run) => run.number === store.chosen) ?? store.runs.at(-1);

export function go(view, number = chosenRun()?.number) {
  const hash = `#${view}${number ? `/${number}` : ""}`;
  if (location.hash === hash) store.redraw();
  else location.hash = hash;
}

let polling = false;
/** Takes in the parts of the session that a reply has, and follows a run until it ends. */
export function absorb({ source = store.source, runs = store.runs }) {
  Object.assign(store, { source, runs });
  if (!polling && runs.some((run) => run.isRunning)) follow();
}

async function follow() {
  polling = true;
  try {
    let running;
    while ((running = store.runs.filter((run) => run.isRunning)).length) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      absorb(await ask("runs"));
      for (const { number } of running) store.redrawProgress(number);
    }
  } finally {
    polling = false;
  }
}

/** The form of the open table's options. */
export function optionsForm(changed) {
  const { mode, options, names } = store.source;
  const form = new Form(store.forms[mode].fields, () => {
    changed?.();
    change("options", { values: form.values });
  });
  return Object.assign(form, { values: { ...options }, columns: names });
}

let queue = Promise.resolve(), queued = 0, pendingDraw = null, isPressing = false, isTyping = false;

/** Drawing anew under a pressed pointer would lose its click, and under the keyboard, what was being typed. */
function drawAtRest() {
  if (queued || isPressing || isTyping) return;
  pendingDraw?.();
  pendingDraw = null;
}

addEventListener("pointerdown", ({ target }) => (isPressing = Boolean(target.closest("button, summary"))));
addEventListener("input", ({ target }) => (isTyping = target.type === "text"));
for (const name of ["pointerup", "pointercancel", "change", "focusout"]) {
  addEventListener(name, () => {
    if (name.startsWith("pointer")) isPressing = false;
    else isTyping = false;
    setTimeout(drawAtRest);
  });
}

/** Changes reach the server in the order that they were made, and a fit waits for them. The last one draws the screen. */
async function inTurn(request, draw) {
  queued += 1;
  const turn = queue.then(() => working("reading", request())).then(absorb);
  queue = turn.catch(() => {});
  try {
    await turn;
    pendingDraw = draw;
  } finally {
    queued -= 1;
    drawAtRest();
  }
}

/** A command that changes the table or its options. */
export const change = (command, values) => inTurn(() => ask(command, values), () => go("data"));

export function openFile(file, place = "table") {
  if (place !== "table" || !file.name.toLowerCase().endsWith(".halfmoon")) return inTurn(() => send("open_table", file, { place }), () => go("data"));
  return openModel(file);
}

export const openModel = (file) => inTurn(() => send("open_model", file), () => go(store.runs.at(-1).canExplore ? "explore" : "predict", store.runs.at(-1).number));

export const startRun = () => inTurn(() => ask("fit"), () => go("results", store.runs.at(-1).number));

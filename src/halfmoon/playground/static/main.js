// Turns what the reader does into requests, and each answer into a picture. Every number comes from the server.

import { rem } from "./canvas.js";
import { extentOf } from "./chart.js";
import { Controls, RIVAL } from "./controls.js";
import { $, download, element, isOff, keepingFocus, turnOff } from "./dom.js";
import { Form } from "./forms.js";
import { language, sentence, speak } from "./language.js";
import { showLessons } from "./lessons.js";
import { Line } from "./line.js";
import { Rows } from "./pictures.js";
import { Side } from "./side.js";
import { say, wordFor } from "./words.js";

const FRAME_MS = 25;

let playing = false, asking = false, closed = false, lastAsked = 0;
let rows = null, frame = null, file = null, complaint = { text: "starting" }, lastShown = "";
const requests = [];
const reading = new Form({}, upload); // it belongs to one file, so it is never in the URL

function showMessage() {
  const diverged = frame?.sides.flatMap((side) => side.seeds).filter((one) => one.state === "diverged").length;
  const shown = complaint ?? (diverged ? { text: "some_diverged", count: diverged } : null);
  const now = language + JSON.stringify(shown);
  if (now !== lastShown) keepingFocus(() => $("#message").replaceChildren(...(shown ? reading.question(shown) : [])));
  lastShown = now;
  $("#play").textContent = say(playing ? "pause" : "play");
  for (const button of [$("#play"), $("#step")]) turnOff(button, closed || !frame?.running);
  turnOff($("#reset"), closed || !frame);
  $("#stage").inert = document.body.classList.toggle("stale", closed || !frame);
}

function complain(about) {
  complaint = about;
  showMessage();
}

speak(new URLSearchParams(location.search).get("lang"));
showMessage();
const line = new Line(() => {
  closed = true;
  complain(greeting.complaint ?? { text: "closed" });
});
const greeting = await line.greeting;
if (greeting.complaint) await new Promise(() => complain(greeting.complaint));
reading.fields = greeting.fields;

const controls = new Controls(greeting.settings, greeting.limits, changed, complain);
const sides = [0, 1].map(
  (place) =>
    new Side(place, greeting.limits.seeds, {
      choose: (seed) => controls.set("seed", seed),
      python: (side) => whenPaused({ do: "python", side }),
      model: (side) => whenPaused({ do: "model", side }),
    }),
);
sides[1].hidden = true;

function changed(name) {
  if (!greeting.settings[name].span.length) showControls(); // a choice may bring other controls; a slider must stay under the pointer
  if (requests.at(-1)?.do !== "show") request({ do: "show" });
}

function showControls() {
  speak(controls.values.lang);
  controls.build();
  const ownTable = Boolean(file) && controls.values.data === "table";
  $("#reading").hidden = !ownTable;
  $("#file-name").textContent = ownTable ? file.name : "";
  $("#notices").replaceChildren(...(rows?.scene.notices ?? []).map((notice) => element("li", {}, sentence(notice))));
  const isNamed = (name) => ownTable && (name in reading.values || rows?.scene.options.includes(name)); // those stay in view
  const names = Object.keys(reading.fields).filter((name) => isNamed(name) || reading.fields[name].kind !== "columns");
  keepingFocus(() => {
    $("#noticed-controls").replaceChildren(...names.filter(isNamed).map((name) => reading.control(name)));
    $("#reading-controls").replaceChildren(...names.filter((name) => !isNamed(name)).map((name) => reading.control(name)));
  });
  showLessons(greeting.lessons, controls.values.lesson, () => {
    controls.set("lesson", "");
    $("#data").focus();
  });
  showMessage();
}

function paint() {
  if (!frame) return;
  const racing = document.body.classList.toggle("racing", frame.sides.length > 1);
  sides[1].hidden = !racing;
  const view = { rows, seed: frame.seed, picked: +controls.values.seed, letter: 0.86 * rem(), extent: extentOf(sides.map((side) => side.history)) };
  frame.sides.forEach((part, k) => {
    const name = { letter: "AB"[k], other: "BA"[k], optimizer: wordFor("optimizer", controls.values[`${k ? RIVAL : ""}optimizer`]) };
    sides[k].paint(part, { ...view, name, rival: racing ? sides[1 - k] : null });
  });
}

function show(asked, reply) {
  const corrections = Object.entries(reply.corrections ?? {}).filter(([name]) => controls.values[name] === asked.settings[name]);
  Object.assign(controls.values, Object.fromEntries(corrections));
  let rebuild = corrections.length > 0;
  if ("scene" in reply) {
    const notices = (scene) => JSON.stringify(scene?.notices ?? []);
    rebuild ||= asked.do === "upload" || notices(reply.scene) !== notices(rows?.scene) || (reply.scene && controls.task !== reply.scene.task);
    Object.assign(controls, { upload: reply.table, task: reply.scene?.task ?? controls.task });
    reading.columns = reply.table?.columns ?? [];
    [rows, frame, complaint] = [reply.scene && new Rows(reply.scene), null, null];
    sides.forEach((side) => side.restart());
  }
  complaint = reply.complaint ?? complaint;
  if (rebuild) showControls();
  if (controls.address !== (location.search || "?")) rememberSoon();
  if (reply.frame) {
    frame = reply.frame;
    frame.sides.forEach((part, k) => sides[k].history.record(part.seeds));
    paint();
  }
  playing &&= Boolean(frame?.running);
  showMessage();
  if (asked.do === "step") $(".worked:not([hidden])")?.firstChild.scrollIntoView({ block: "nearest" });
  if (reply.model) download("model.halfmoon", new Blob([Uint8Array.from(atob(reply.model), (letter) => letter.charCodeAt(0))]));
  if (reply.python) {
    $("#code pre").textContent = reply.python;
    $("#code").showModal();
  }
}

let lastRemembered = 0, remembering = 0;
/** Browsers refuse to change the URL as often as a slider moves. */
function rememberSoon() {
  const remember = () => {
    [lastRemembered, remembering] = [performance.now(), 0];
    history.replaceState(null, "", controls.address);
  };
  if (performance.now() - lastRemembered > 350) remember();
  else remembering ||= setTimeout(remember, 350);
}

let wake = () => {};
/** Ends early for a request. A hidden tab gets no animation frames, and so stops asking. */
const nextFrame = () => new Promise((resolve) => requestAnimationFrame((wake = resolve)));

/** Answers the reader's requests in turn, and between them keeps asking for frames while there is more to see. */
async function request(...wanted) {
  requests.push(...wanted);
  if (asking) return wake();
  asking = true;
  try {
    while (!closed && (requests.length || playing || frame?.behind)) {
      const seconds = (performance.now() - lastAsked) / 1000;
      const mustWait = requests[0]?.atRest && frame?.behind;
      const { linked, atRest, ...next } = (!mustWait && requests.shift()) || { do: playing ? "play" : "show" };
      const asked = { ...next, seconds, settings: { ...linked, ...controls.values } };
      lastAsked = performance.now();
      show(asked, await line.ask(asked));
      if (!requests.length) await nextFrame();
      while (!requests.length && playing && performance.now() - lastAsked < FRAME_MS) await nextFrame();
    }
  } finally {
    asking = false;
  }
}

function press(command, play) {
  [playing, complaint] = [play, null];
  showMessage();
  request({ do: command });
}

/** So that what is taken away is what the page then shows. */
function whenPaused(wanted) {
  if (playing) press("pause", false);
  request({ ...wanted, atRest: true });
}

function upload() {
  request({ do: "upload", ...file, options: { ...reading.values } });
}

function base64Of(blob) {
  return new Promise((resolve, onerror) => {
    const reader = Object.assign(new FileReader(), { onerror, onload: () => resolve(reader.result.split("base64,")[1] ?? "") });
    reader.readAsDataURL(blob);
  });
}

const transport = { play: () => press(playing ? "pause" : "play", !playing), step: () => press("step", false), reset: () => press("reset", false) };
for (const [id, act] of Object.entries(transport)) $(`#${id}`).onclick = ({ target }) => isOff(target) || act();
$("#copy").onclick = () => navigator.clipboard.writeText($("#code pre").textContent);
$("#choose").onclick = () => $("#file").click();
$("#file").onchange = async ({ target }) => {
  const [chosen] = target.files;
  file = { name: chosen.name, content: await base64Of(chosen.slice(0, greeting.limits.bytes + 1)) }; // enough to be refused
  [reading.values, controls.values.lesson] = [{}, ""];
  upload();
  target.value = ""; // so that the same file can be chosen again once it has been mended
};
addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
  const typing = target.matches("select, [type=text], [type=number]") || $("#code").open;
  if (!(typing || ctrlKey || metaKey || altKey) && /^[psr]$/i.test(key)) $(`[aria-keyshortcuts=${key.toUpperCase()}]`).click();
});
addEventListener("resize", paint);
new ResizeObserver(() => document.documentElement.style.setProperty("--header", `${$("header").offsetHeight}px`)).observe($("header"));

showControls();
request({ do: "show", linked: Object.fromEntries(new URLSearchParams(location.search)) }); // so that strangers are named

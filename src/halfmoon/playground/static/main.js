// Turns what the reader does into requests, and each answer into a picture. Every number comes from the server.

import { extentOf } from "./chart.js";
import { Controls, RIVAL } from "./controls.js";
import { $, element, rem } from "./dom.js";
import { Line, base64Of, download } from "./line.js";
import { Rows } from "./pictures.js";
import { Side } from "./side.js";
import { say, speak, wordFor } from "./words.js";

const FRAME_MS = 25;
const LESSONS = {
  minima: "hidden=4",
  race: "data=spirals&size=300&hidden=12&race=yes&b.hidden=12",
  homework: "data=homework&hidden=5&activation=sigmoid&learning_rate=0.1&race=yes&b.hidden=5&b.activation=sigmoid",
  symmetry: "data=xor&hidden=4&init=0",
  rate: "data=sine&hidden=2&activation=sigmoid&learning_rate=0.9",
};

let playing = false, asking = false, closed = false, lastAsked = 0;
let rows = null, frame = null, file = null, complaint = { key: "starting" };
const requests = [];

function showMessage() {
  const diverged = frame?.sides.flatMap((side) => side.seeds).filter((one) => one.state === "diverged").length;
  const shown = complaint ?? (diverged ? { key: "some_diverged", count: diverged } : null);
  const text = shown ? say(shown.key, shown) : "";
  if ($("#message").textContent !== text) $("#message").textContent = text;
  $("#play").textContent = say(playing ? "pause" : "play");
  $("#play").disabled = $("#step").disabled = closed || !frame?.running;
  $("#reset").disabled = closed || !frame;
  $("#stage").inert = $("#stage").classList.toggle("stale", closed || !frame);
}

function complain(about) {
  complaint = about;
  showMessage();
}

speak(new URLSearchParams(location.search).get("lang"));
showMessage();
const line = new Line(() => {
  closed = true;
  complain(complaint?.key === "many_tabs" ? complaint : { key: "closed" });
});
const greeting = await line.greeting;
if (greeting.complaint) await new Promise(() => complain(greeting.complaint));

const controls = new Controls(greeting.settings, greeting.limits, changed);
const sides = [0, 1].map(
  (place) =>
    new Side(place, greeting.limits.seeds, {
      choose: (seed) => controls.set("seed", seed),
      python: (side) => request({ do: "python", side }),
      model: (side) => request({ do: "model", side }),
    }),
);
sides[1].hidden = true;

function changed(name) {
  const { group, span } = greeting.settings[name];
  if (!span.length) showControls(); // a choice may bring other controls; a slider must stay under the pointer
  if (group === "reading" && file) request({ do: "upload", ...file });
  else if (requests.at(-1)?.do !== "show") request({ do: "show" });
}

function showControls() {
  speak(controls.values.lang);
  controls.build();
  $("#reading").hidden = !file;
  $("#file-name").textContent = controls.upload?.name ?? "";
  const language = controls.values.lang === "zh" ? "&lang=zh" : "";
  const links = Object.entries(LESSONS).map(([name, query]) => element("a", { href: `?${query}${language}` }, say(`lesson_${name}`)));
  $("#lessons").replaceChildren($("#try"), ...links);
  showMessage();
}

function paint() {
  if (!frame) return;
  const racing = frame.sides.length > 1;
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
    rebuild ||= controls.task !== reply.scene?.task || asked.do === "upload";
    Object.assign(controls, { upload: reply.table, task: reply.scene?.task });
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
  if (reply.model) download("model.halfmoon", reply.model);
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
      const { linked, ...next } = requests.shift() ?? { do: playing ? "play" : "show" };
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

$("#play").onclick = () => press(playing ? "pause" : "play", !playing);
$("#step").onclick = () => press("step", false);
$("#reset").onclick = () => press("reset", false);
$("#copy").onclick = () => navigator.clipboard.writeText($("#code pre").textContent);
$("#choose").onclick = () => $("#file").click();
$("#file").onchange = async ({ target }) => {
  const [chosen] = target.files;
  if (chosen.size > greeting.limits.bytes) complain({ key: "large_file", limit: greeting.limits.bytes / 1e6 });
  else {
    for (const [name, one] of Object.entries(greeting.settings)) if (file && one.group === "reading") controls.values[name] = "";
    file = { name: chosen.name, content: await base64Of(chosen) };
    showControls();
    request({ do: "upload", ...file });
  }
  target.value = ""; // so that the same file can be chosen again once it has been mended
};
addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
  const typing = target.matches("select, [type=text], [type=number]") || $("#code").open;
  if (!(typing || ctrlKey || metaKey || altKey) && /^[psr]$/i.test(key)) $(`[aria-keyshortcuts=${key.toUpperCase()}]`).click();
});
addEventListener("resize", paint);
addEventListener("pagehide", () => line.socket.close());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

showControls();
request({ do: "show", linked: Object.fromEntries(new URLSearchParams(location.search)) }); // so that strangers are named

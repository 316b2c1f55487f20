// Requests to server.py, for this tab's session.

import { $, download } from "./dom.js";
import { say } from "./language.js";

/** The server's answer to bad input: `about` is a complaint from wording.py, or one of the page's own. */
export class Complaint extends Error {
  constructor(about) {
    super();
    this.about = about;
  }
}

export const session = { token: null, limit: 0 };
export const address = (path) => `/tab/${session.token}/${path}`;

async function post(path, body) {
  const response = await fetch(address(path), { method: "POST", body }).catch(() => null);
  if (!response?.ok) throw new Complaint({ text: response ? "failed" : "closed" });
  if (response.headers.has("Content-Disposition")) return response;
  const reply = await response.json();
  if (reply.complaint) throw new Complaint(reply.complaint);
  return reply;
}

export const ask = (command, values = {}) => post(`do/${command}`, JSON.stringify(values));

/** A file that is too large is refused from its size, and never sent. */
export function send(command, file, values = {}) {
  const query = new URLSearchParams({ request: JSON.stringify({ name: file.name, size: file.size, ...values }) });
  return post(`upload/${command}?${query}`, file.size > session.limit ? "" : file);
}

export async function save(command, values) {
  const response = await working("preparing", ask(command, values));
  download(decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]), await response.blob());
}

let waits = 0;
/** Says what is going on, until the promise is settled. */
export async function working(words, promise) {
  waits += 1;
  $("#busy").textContent = say(words);
  try {
    return await promise;
  } finally {
    if (--waits === 0) $("#busy").textContent = "";
  }
}

/** Calls `use` with the file that the reader picks. */
export function pickFile(use) {
  $("#file").onchange = ({ target }) => {
    const [file] = target.files;
    target.value = ""; // so that the same file can be chosen again once it has been mended
    if (file) use(file);
  };
  $("#file").click();
}

/** Runs `work` one call at a time. Calls that come meanwhile count as one, so a drag never builds up a queue. */
export function latestOnly(work) {
  let running = false, wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}

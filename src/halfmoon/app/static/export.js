// Everything that can be taken away: files, and the command and the Python that repeat the work.

import { save } from "./api.js";
import { element } from "./dom.js";
import { knows, language, say } from "./language.js";
import { box, button, card, icon, text } from "./parts.js";
import { runHeading } from "./results.js";

function code(name, content, remark) {
  const copy = button(`copy-${name}`, say("copy"), () => navigator.clipboard.writeText(content).then(() => (copy.textContent = say("copied"))));
  return box("code", box("actions", text("h3", say(name)), content && copy), content ? element("pre", { id: name }, content) : text("p", remark));
}

export const repeated = ({ command, python }) => box("codes", code("command", command, say("no_command")), code("python", python));

export function exportView(run, { downloads, formats, repeat }) {
  const offer = ({ what, file }) => {
    const [title, about] = knows(`get_${what}`) ? [say(`get_${what}`), say(`get_${what}_about`)] : [what, ""];
    const parts = [icon("export"), text("b", title), text("code", file), text("span", about)];
    return button(`get-${what}`, parts, () => save("download", { run: run.number, what, language }), "offer");
  };
  return [
    runHeading("export", run),
    text("h2", say("keep")),
    box("offers", ...downloads.map(offer)),
    text("h2", say("elsewhere")),
    box("offers", ...formats.map(offer)),
    repeat && card(say("repeat"), "", text("small", say("repeat_help")), repeated(repeat)),
  ];
}

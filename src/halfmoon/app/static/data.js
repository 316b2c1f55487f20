// The table as it was read, with each column's role, any question beside its cell, and the form that starts a fit.

import { pickFile } from "./api.js";
import { element, isOff, select, turnOff } from "./dom.js";
import { say, sentence } from "./language.js";
import { box, button, card, count, counted, fold, heading, named, notes, svg, text } from "./parts.js";
import { change, openFile, optionsForm, startRun, store } from "./store.js";

function histogram(counts) {
  const width = 100 / counts.length, most = Math.max(...counts, 1);
  const bars = counts.map((one, k) => {
    const height = one ? Math.max((20 * one) / most, 1) : 0;
    return svg("rect", { x: width * (k + 0.06), width: 0.88 * width, y: 20 - height, height });
  });
  return svg("svg", { class: "histogram", viewBox: "0 0 100 20", preserveAspectRatio: "none", "aria-hidden": true }, ...bars);
}

function columnHead({ name, place, role, roles, remark, counts }) {
  const choices = roles.map((one) => [one, say(`role_${one}`)]);
  const menu = select(choices, role, (chosen) => change("role", { place, role: chosen }), { id: `role-${place}`, ariaLabel: say("role_of", { name }) });
  menu.onkeydown = (event) => {
    if (!["ArrowUp", "ArrowDown"].includes(event.key) || !menu.showPicker) return;
    event.preventDefault(); // or each role on the way would be given in turn
    menu.showPicker();
  };
  const shown = say(`role_${role}`);
  menu.style.minWidth = `${Math.max(shown.length * (/^[ -~]*$/.test(shown) ? 0.6 : 1) + 2.6, 6.6)}em`;
  return element("th", { scope: "col" }, named("b", name, 26), menu, histogram(counts), text("small", say(remark)));
}

/** `question` is shown at the cell `asked`: [row, column], whose row is null for a whole column. */
function sheet({ columns, lines, asked }, question) {
  const cell = (made, row, column) => {
    made.classList.add(`role-${columns[column].role}`, columns[column].kind);
    if (asked?.[0] === row && asked[1] === column) {
      made.classList.add("asked", column >= columns.length / 2 && column > 1 ? "from-right" : "from-left");
      made.append(question);
    }
    return made;
  };
  const rows = lines.flatMap(({ label, cells, skipped }, row) => [
    ...(skipped ? [element("tr", { className: "gap" }, element("td", { colSpan: columns.length + 1 }, text("span", say("skipped", { count: count(skipped) }))))] : []),
    element("tr", {}, element("th", { scope: "row" }, label), ...cells.map((content, column) => cell(element("td", {}, text("span", content)), row, column))),
  ]);
  const head = element("tr", {}, element("td"), ...columns.map((column, k) => cell(columnHead(column), null, k)));
  const table = element("table", { className: "sheet" }, element("thead", {}, head), element("tbody", {}, ...rows));
  const scroller = element("div", { id: "sheet", className: "scroller card", tabIndex: 0, role: "region", ariaLabel: say("data") }, table);
  scroller.dataset.scroll = "";
  return scroller;
}

function otherFile(place, name) {
  const pick = button(`pick-${place}`, name ?? say("choose"), () => pickFile((file) => openFile(file, place)));
  const remove = name && Object.assign(button(`drop-${place}`, "×", () => change("close_file", { place })), { ariaLabel: say("remove_file", { name }) });
  return box("control", element("label", { htmlFor: pick.id }, say(`${place}_file`)), box("pair", pick, remove));
}

function panel(source, form) {
  const { mode, plan, notices, remarks, question, files } = source, names = store.forms[mode].parts;
  const controls = (part) => names[part].map((name) => form.control(name));
  const modeButton = (one) => Object.assign(button(`mode-${one}`, say(`mode_${one}`), () => change("mode", { mode: one })), { ariaPressed: String(one === mode) });
  const launch = () => {
    turnOff(start, true);
    startRun().finally(() => turnOff(start, false));
  };
  const start = button("fit", say(`start_${mode}`), () => isOff(start) || launch(), "primary");
  turnOff(start, Boolean(question));
  const settings = box(
    "settings",
    box("segments", ...Object.keys(store.forms).map(modeButton)),
    plan && text("p", sentence(plan), "plan"),
    notices.length && box("notices", notes(notices)),
    ...controls("main"),
    fold("more", say("more_options"), ...controls("more"), mode === "fit" && otherFile("test", files.test)),
    names.network.length && fold("network", say("network_options"), text("small", say("network_help")), ...controls("network")),
    fold("reading", say("reading_options"), ...controls("reading"), mode === "fit" && otherFile("targets", files.targets)),
    remarks.length && notes(remarks),
  );
  Object.assign(settings, { id: "settings" }).dataset.scroll = "";
  return card(null, "panel", settings, box("launch", question && text("small", say("answer_first")), start));
}

export function dataView() {
  const { source } = store, { table } = source;
  const form = optionsForm();
  const question = source.question && Object.assign(box("question", ...form.question(source.question)), { role: "alert" });
  const size = table && `${counted("row", table.rows)} · ${counted("column", source.names.length)}`;
  const hidden = table && table.columns.length < source.names.length ? ` · ${say("columns_shown", { count: table.columns.length })}` : "";
  return [
    heading(source.files.table, size && size + hidden, button("open-another", say("open_another"), () => pickFile(openFile))),
    box("workspace", box("table-side", !table?.asked && question, table && sheet(table, question)), panel(source, form)),
  ];
}

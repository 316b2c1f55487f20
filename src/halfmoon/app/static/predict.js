// Predictions for rows that are typed or pasted, and for another file.

import { Complaint, ask, latestOnly, pickFile, save, send, working } from "./api.js";
import { element } from "./dom.js";
import { spelled } from "./explore.js";
import { Form } from "./forms.js";
import { language, say, sentence } from "./language.js";
import { amount, box, button, card, counted, fold, grid, icon, notes, percent, text, widen } from "./parts.js";
import { forecast, runHeading } from "./results.js";
import { store } from "./store.js";

const MOST_TYPED = 200, MOST_BEFORE = 7;

/** A cell of the columns that predicting.py adds. */
function resultCell(kind, value) {
  if (value === null) return "";
  if (kind === "caution") return text("span", sentence(value), "words doubt");
  if (kind === "probability") return percent(value);
  return text(kind === "bound" ? "span" : "b", kind === "class" ? value : amount(value, undefined, true));
}

/** A table's own cells and the added ones. After many columns the predictions would be out of sight, so they go first. */
const beside = (own, added) => (own.length > MOST_BEFORE ? [...added, ...own] : [...own, ...added]);
const addedNames = (added) => added.map((column) => text("span", say(column.name), "added"));

const isSameName = (first, second) => first.trim().toLowerCase() === second.trim().toLowerCase();

function typedCard(run, details) {
  const { inputs } = details.model, blank = () => inputs.map(() => "");
  const rows = (details.typed ??= [inputs.map((input) => spelled(input, input.typical)), blank(), blank()]);
  const problem = Object.assign(box("question"), { role: "alert", hidden: true });

  const paste = (row, column) => (event) => {
    const lines = event.clipboardData.getData("text").replace(/\r?\n$/, "").split(/\r?\n/).map((line) => line.split("\t"));
    if (lines.length === 1 && lines[0].length === 1) return;
    event.preventDefault();
    const named = lines[0].map((cell) => inputs.findIndex(({ name }) => isSameName(name, cell)));
    const hasHeader = named.some((place, j) => place >= 0 && !inputs[column + j]?.labels?.includes(lines[0][j]));
    const places = hasHeader ? named : named.map((_, j) => (column + j < inputs.length ? column + j : -1));
    if (hasHeader) lines.shift();
    if (row + lines.length > MOST_TYPED) return Promise.reject(new Complaint({ text: "many_typed", limit: MOST_TYPED }));
    lines.forEach((cells, k) => {
      if (hasHeader && column === 0 && named.length > 1) rows[row + k] = blank(); // whole rows, which keep nothing of the old
      cells.forEach((cell, j) => places[j] >= 0 && ((rows[row + k] ??= blank())[places[j]] = cell));
    });
    store.redraw();
  };
  const field = (row, column) => {
    const onchange = ({ target }) => {
      rows[row][column] = target.value;
      widen(target);
      refresh();
    };
    const ariaLabel = say("typed_cell", { name: inputs[column].name, row: row + 1 });
    const made = element("input", { id: `typed-${row}-${column}`, type: "text", value: rows[row][column], ariaLabel, onchange, onpaste: paste(row, column) });
    if (inputs[column].labels) made.setAttribute("list", `labels-${column}`);
    widen(made);
    return made;
  };
  const lists = inputs.flatMap(({ labels }, k) => (labels ? [element("datalist", { id: `labels-${k}` }, ...labels.map((label) => new Option(label)))] : []));
  const { added } = details.model, outputs = rows.map(() => added.map(() => element("output")));
  const table = grid(
    beside(inputs.map((input) => input.name), addedNames(added)),
    rows.map((cells, row) => beside(cells.map((_, column) => field(row, column)), outputs[row])),
    "typed",
  );

  const refresh = latestOnly(async () => {
    const filled = [...rows.keys()].filter((row) => rows[row].some((cell) => cell.trim()));
    const reply = filled.length ? await ask("predict_rows", { run: run.number, rows: filled.map((row) => [row + 1, rows[row]]) }) : {};
    problem.hidden = !reply.question;
    problem.replaceChildren(reply.question ? text("p", sentence(reply.question.text)) : "");
    outputs.forEach((cells, row) => cells.forEach((cell, k) => cell.replaceChildren(resultCell(added[k].kind, reply.rows?.[filled.indexOf(row)]?.[k] ?? null))));
  });
  refresh();
  const add = () => {
    rows.push(blank());
    store.redraw();
  };
  return card(say("typed_rows"), "", table, problem, box("actions", rows.length < MOST_TYPED && button("add-row", say("add_row"), add), text("small", say("typed_help"))), ...lists);
}

function fileCard(run, details) {
  const { predicted } = details;
  const show = async (request) => {
    details.predicted = await working("predicting", request);
    store.redraw();
  };
  const open = (file) => show(send("predict_file", file, { run: run.number }));
  store.onDrop = { predict: open };
  const pick = button("predict-file", [icon("upload"), say(predicted ? "open_another" : "open_table")], () => pickFile(open), predicted ? "" : "primary");
  const title = say(run.isSeries ? "newer_history" : "another_file");
  if (!predicted) return card(title, "", box("actions", pick, text("small", say(run.isSeries ? "history_help" : "file_help"))));

  const form = new Form(store.forms.fit.fields, () => show(ask("predict_again", { run: run.number, values: form.values })));
  form.values = { ...predicted.options };
  const reading = fold("predict-reading", say("reading_options"), ...store.forms.fit.parts.reading.map((name) => form.control(name)));
  if (predicted.question) return card(say("titled", { kind: title, name: predicted.name }), "", box("question", ...form.question(predicted.question)), box("actions", pick), reading);

  const { names, added, lines, rows, cautions, remarks, figure } = predicted;
  const download = (suffix, className) => button(`save-${suffix}`, [icon("export"), say(`as_${suffix}`)], () => save("download", { run: run.number, what: `predicted.${suffix}`, language }), className);
  const size = [counted("row", rows), cautions && say("with_cautions", { count: cautions }), lines.length < rows && say("first_rows", { count: lines.length })];
  return card(
    say("titled", { kind: title, name: predicted.name }),
    "",
    box("actions", download("xlsx", "primary"), download("csv"), pick, text("small", size.filter(Boolean).join(" · "))),
    remarks.length && notes(remarks),
    figure && forecast(figure),
    grid(beside(names, addedNames(added)), lines.map(([cells, results]) => beside(cells, results.map((value, k) => resultCell(added[k].kind, value)))), "predicted"),
    reading,
  );
}

export const predictView = (run, details) => [runHeading("predict", run), !run.isSeries && typedCard(run, details), fileCard(run, details)];

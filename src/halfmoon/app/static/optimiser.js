// The optimiser: its question, and the answers, any of which can be shown in the profiler.

import { Complaint, ask, save, working } from "./api.js";
import { $, element, keepingFocus, select } from "./dom.js";
import { spelled } from "./explore.js";
import { repeated } from "./export.js";
import { Form } from "./forms.js";
import { language, say } from "./language.js";
import { amount, box, button, card, fold, grid, icon, named, notes, text } from "./parts.js";
import { chart, legend, spanOf } from "./plot.js";
import { store } from "./store.js";

const KINDS = ["maximize", "minimize", "aim"];
const FURTHER = ["answers", "intervals", "sums", "extrapolate"];

function frontChart({ titles, answers, measured }) {
  const drawing = chart(say("front"), (plot) => {
    const axes = plot(...titles.map((title, k) => ({ title, span: spanOf([...answers[k], ...measured[k]]) })));
    axes.dots(...measured, "ink-8 fainter", 2);
    axes.line(...answers, "stroke-0");
    axes.dots(...answers, "ink-0", 3.5);
  });
  return box("", text("h3", say("front")), drawing, legend([["ink-0", say("answers")], ["ink-8 fainter", say("measured")]]));
}

function answerParts({ headings, rows, points, notices, front, repeat }, { run, move }) {
  const show = (k) => {
    move({ ...points[k] });
    $("#view").scrollTo({ top: 0, behavior: "smooth" });
  };
  const lines = rows[language].map(([title, ...cells], k) => [k in points ? button(`show-${k}`, say("show_answer", { number: title }), () => show(k)) : title, ...cells]);
  const download = button("save-answers", [icon("export"), say("as_csv")], () => save("download", { run: run.number, what: "answers", language }));
  return [
    grid(headings.map((heading) => say(heading)), lines, "best"),
    notices.length ? notes(notices) : "",
    front ? frontChart(front) : "",
    box("actions", download),
    fold("repeat-optimum", say("repeat_optimum"), repeated(repeat)),
  ];
}

export function optimiserCard(view) {
  const { inputs, outputs, isClasses, state, run, spans } = view, fields = store.optimiser;
  const names = outputs.map((name) => (isClasses ? `P(${name})` : name));
  const asked = (state.asked ??= { goals: [{ kind: "maximize", formula: names[0] }], held: new Set(), values: {}, reply: null });
  const ownFields = Object.fromEntries(Object.entries(fields).filter(([name]) => ![...KINDS, "fix"].includes(name)));
  const form = new Form(ownFields, (name) => asked.reply?.question?.answers.some((one) => one.name === name) && optimise().then(store.redraw));
  Object.assign(form, { values: asked.values, columns: inputs.map((input) => input.name) });

  const result = Object.assign(box(""), { id: "optimum" });
  const showResult = () => {
    const { reply } = asked;
    const parts = reply?.question ? [Object.assign(box("question", ...form.question(reply.question)), { role: "alert" })] : reply && answerParts(reply, view);
    keepingFocus(() => result.replaceChildren(...(parts ?? [])));
  };
  async function optimise() {
    const values = { ...form.values };
    for (const { kind, formula } of asked.goals) if (formula.trim()) (values[kind] ??= []).push(formula.trim());
    if (asked.held.size) values.fix = [...asked.held].map((k) => `${inputs[k].name}=${spelled(inputs[k], state.point[k])}`);
    try {
      asked.reply = await working("optimising", ask("optimise", { run: run.number, values }));
    } catch (error) {
      if (!(error instanceof Complaint && error.about.answers)) throw error;
      asked.reply = { question: error.about };
    }
    showResult();
    result.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  const redrawAfter = (edit) => () => {
    edit();
    store.redraw();
  };
  const goalRow = (goal, k) => {
    const title = say(k ? "second_goal" : "goal"), hint = () => say(fields[goal.kind].help);
    const oninput = () => (goal.formula = formula.value);
    const formula = element("input", { id: `formula-${k}`, type: "text", value: goal.formula, placeholder: hint(), ariaLabel: say("goal_formula", { goal: title }), oninput });
    formula.setAttribute("list", "goal-names");
    const chooseKind = (kind) => {
      goal.kind = kind;
      if (kind === "aim" && names.includes(goal.formula)) goal.formula += `=${isClasses ? 0.5 : amount(view.profile.values[names.indexOf(goal.formula)]).replaceAll(",", "")}`;
      else if (kind !== "aim") goal.formula = goal.formula.replace(/=[^=]*$/, "");
      Object.assign(formula, { value: goal.formula, placeholder: hint() });
    };
    const kind = select(KINDS.map((one) => [one, say(fields[one].label)]), goal.kind, chooseKind, { id: `goal-${k}` });
    const add = asked.goals.length === 1 && button("second-goal", say("add_goal"), redrawAfter(() => asked.goals.push({ kind: "minimize", formula: "" })));
    const remove = k && Object.assign(button("second-goal", "×", redrawAfter(() => asked.goals.pop())), { ariaLabel: say("remove_goal") });
    return [element("label", { htmlFor: kind.id }, title), box("pair", kind, formula, add, remove)];
  };
  const chip = (input, k) => {
    const onchange = ({ target }) => asked.held[target.checked ? "add" : "delete"](k);
    return element("label", {}, element("input", { id: `hold-${k}`, type: "checkbox", checked: asked.held.has(k), onchange }), named("span", input.name, 28));
  };
  const where = form.control("where");
  $("input", where).placeholder = say("where_example", { example: `${names[0]} >= ${isClasses ? 0.9 : +(((spans[0]?.[0] ?? 0) + (spans[0]?.[1] ?? 0)) / 2).toPrecision(2)}` });

  showResult();
  return card(
    say("optimiser"),
    "optimiser",
    box("question-form", ...asked.goals.flatMap(goalRow), where, text("span", say(fields.fix.label)), box("chips", ...inputs.map(chip), text("small", say("held_help")))),
    element("datalist", { id: "goal-names" }, ...names.map((name) => new Option(name))),
    box("actions", button("optimise", say("optimise"), optimise, "primary"), fold("further", say("more_options"), ...FURTHER.map((name) => form.control(name)))),
    result,
  );
}

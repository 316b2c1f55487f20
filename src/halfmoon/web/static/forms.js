// Controls for the options that forms.py describes, and a complaint as a question with its answers.

import { element, select } from "./dom.js";
import { say, sentence } from "./language.js";

const LISTS = ["columns", "texts"];

export class Form {
  /** `values` holds only what the reader has set. `changed(name)` is called after each change. */
  constructor(fields, changed) {
    Object.assign(this, { fields, changed, values: {}, columns: [] });
  }

  set(name, value) {
    if (value === undefined || value === "" || value?.length === 0) delete this.values[name];
    else this.values[name] = value;
    this.changed(name);
  }

  /** An answer adds to a list, since earlier answers still hold; but it names the targets anew. */
  answer({ name, value }) {
    const earlier = name === "target" ? [] : (this.values[name] ?? []);
    this.set(name, LISTS.includes(this.fields[name].kind) ? [...new Set([earlier, value].flat())] : value);
  }

  /** `place` tells it from the same option's control elsewhere on the page. */
  control(name, place = "option") {
    const field = this.fields[name], id = `${place}-${name}`;
    const help = element("small", { id: `${id}-help` }, say(field.help));
    const input = Object.assign(this.input(name, field, this.values[name]), { id });
    input.setAttribute("aria-describedby", help.id);
    return element("div", { className: "control" }, element("label", { htmlFor: id }, say(field.label)), input, help);
  }

  input(name, field, value) {
    const menu = (choices) => {
      const usual = field.default === null ? [[undefined, say("unset")]] : [];
      return select([...usual, ...choices], value ?? field.default ?? undefined, (chosen) => this.set(name, chosen === field.default ? undefined : chosen));
    };
    if (typeof field.default === "boolean") {
      const onchange = ({ target }) => this.set(name, target.checked === field.default ? undefined : target.checked);
      return element("input", { type: "checkbox", checked: value ?? field.default, onchange });
    }
    if (field.kind === "flag") return menu([[true, say("yes")], [false, say("no")]]);
    if (field.choices.length) return menu(field.choices.map((one) => [one.value, say(one.text)]));
    if (field.kind === "column") return menu(this.columns.map((column) => [column, column]));
    if (field.kind === "columns") {
      const onchange = ({ target }) => this.set(name, [...target.selectedOptions].map((one) => one.value));
      return element("select", { multiple: true, onchange }, ...this.columns.map((one) => new Option(one, one, false, value?.includes(one))));
    }
    const typed = (text) => (field.kind === "texts" ? text.split(/[;；]/).map((part) => part.trim()).filter(Boolean) : text.trim());
    const shown = field.kind === "texts" ? value?.join("; ") : value;
    return element("input", { type: "text", value: shown ?? "", placeholder: field.default ?? say("unset"), onchange: ({ target }) => this.set(name, typed(target.value)) });
  }

  /** The parts of a complaint from wording.py: its text, a button for each answer, and a control for each option. */
  question({ text, answers = [], options = [], ...values }) {
    const buttons = answers
      .filter((one) => one.name in this.fields)
      .map((one, k) => element("button", { id: `answer-${k}`, type: "button", onclick: () => this.answer(one) }, say(one.text)));
    const controls = options.filter((name) => name in this.fields).map((name) => this.control(name, "asked"));
    return [element("p", {}, sentence(text, values)), ...(buttons.length ? [element("div", { className: "answers" }, ...buttons)] : []), ...controls];
  }
}

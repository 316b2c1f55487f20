// A control for each entry of the table in settings.py, and the URL that holds their values.

import { $, element } from "./dom.js";
import { say, wordFor } from "./words.js";

export const RIVAL = "b.";
const COLUMNS = ["first", "second", "target"];
const LOG_SLIDER = [-4, 1]; // powers of ten; the box beside it reaches further

export class Controls {
  /** `changed(name)` is called when the reader has changed a setting. */
  constructor(table, limits, changed) {
    Object.assign(this, { table, limits, changed, upload: null, task: "classification" });
    const given = new URLSearchParams(location.search);
    this.values = Object.fromEntries(Object.entries(table).map(([name, one]) => [name, given.get(name) ?? one.default]));
  }

  get address() {
    const differing = Object.entries(this.values).filter(
      ([name, value]) => value !== this.table[name].default && (this.table[name].group !== "rival" || this.values.race === "yes"),
    );
    return `?${new URLSearchParams(differing)}`.replaceAll("%2C", ",");
  }

  set(name, value) {
    const { values } = this;
    if (COLUMNS.includes(name)) {
      const twin = COLUMNS.find((other) => value && values[other] === value);
      if (twin) values[twin] = values[name]; // a column has one role, so the two swap
      if (name === "target" || twin === "target") values.task = "";
    }
    if (name === "race" && value === "yes") {
      for (const other in values) if (RIVAL + other in values) values[RIVAL + other] = values[other];
      values[`${RIVAL}optimizer`] = values.optimizer === "lm" ? "sgd" : "lm";
    }
    values[name] = String(value);
    this.changed(name);
  }

  /** Builds every control anew, and gives the keyboard back to the one that had it. */
  build() {
    const focused = document.activeElement.id;
    for (const group of new Set(Object.values(this.table).map((one) => one.group))) {
      const names = Object.keys(this.table).filter((name) => this.table[name].group === group && this.applies(name));
      $(`#${group}-controls`).replaceChildren(...names.map((name) => this.control(name)));
    }
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }

  applies(name) {
    const { group, when } = this.table[name], prefix = group === "rival" ? RIVAL : "";
    if (name === "seed" || name === `${prefix}activation`) return false; // chosen by its picture; shown with its layer
    if ((prefix && this.values.race !== "yes") || (group === "columns" && !this.upload)) return false;
    const valueOf = (other) => (other === "learns" ? this.task : this.values[prefix + other]);
    return Object.entries(when).every(([other, allowed]) => allowed.includes(valueOf(other)));
  }

  control(name) {
    const setting = this.table[name], plain = name.replace(RIVAL, ""), value = this.values[name];
    const label = element("label", { htmlFor: name }, say(`setting_${plain}`));
    const row = (...parts) => element("div", { className: "control" }, ...parts);
    const onchange = ({ target }) => this.set(name, target.value);
    if (setting.per_layer) return row(this.layers(name.slice(0, -plain.length)));
    if (name === "race") {
      const toggle = ({ target }) => this.set(name, target.checked ? "yes" : "no");
      return row(element("input", { id: name, type: "checkbox", checked: value === "yes", onchange: toggle }), label);
    }
    if (COLUMNS.includes(name)) {
      const columns = name === "target" ? this.upload.targets : [...this.upload.inputs, ...(name === "second" ? [""] : [])];
      return row(label, select({ id: name, onchange }, columns, value, (column) => column || say("none")));
    }
    if (setting.choices.length) {
      const choices = name === "task" && this.task ? setting.choices.slice(1) : setting.choices;
      return row(label, select({ id: name, onchange }, choices, name === "task" ? value || this.task : value, (one) => wordFor(plain, one)));
    }
    if (setting.span.length) return row(label, this.slider(name, label.textContent));
    return row(label, element("input", { id: name, type: "text", value, placeholder: say("automatic"), onchange }));
  }

  slider(name, ariaLabel) {
    const [min, max, step] = this.table[name].span;
    const [toSlider, fromSlider] = step ? [Number, Number] : [Math.log10, (power) => +(10 ** power).toPrecision(2)];
    const scale = step ? { min, max, step } : { min: LOG_SLIDER[0], max: LOG_SLIDER[1], step: 0.1 };
    const range = element("input", { id: `${name}-slider`, type: "range", ariaLabel, ...scale, value: toSlider(this.values[name]) });
    const box = element("input", { id: name, type: "number", min: step ? min : 0, max, step: step ?? 0.01, value: this.values[name] });
    range.ariaValueText = box.value;
    range.oninput = () => this.set(name, (range.ariaValueText = box.value = fromSlider(range.value)));
    box.onchange = () => {
      range.value = toSlider((range.ariaValueText = box.value));
      this.set(name, box.value);
    };
    return element("div", { className: "pair" }, range, box);
  }

  layers(prefix) {
    const [hidden, activation] = [`${prefix}hidden`, `${prefix}activation`];
    const widths = this.values[hidden].split(",").filter(Boolean), given = (this.values[activation] || "tanh").split(",");
    const layers = widths.slice(0, this.limits.layers).map((width, m) => ({ width, name: given[m] ?? given.at(-1) }));
    const save = (edit, rebuild) => (event) => {
      edit(event.target.value);
      const names = layers.map((layer) => layer.name);
      this.values[activation] = new Set(names).size > 1 ? names.join() : (names[0] ?? given[0]);
      this.set(hidden, layers.map((layer) => layer.width || 0).join());
      if (rebuild) {
        this.build();
        document.getElementById(`${prefix}${layers.length < this.limits.layers ? "add-layer" : `remove-${layers.length - 1}`}`).focus();
      }
    };
    const [min, max] = this.table[hidden].span;
    const rows = layers.map((layer, m) => {
      const words = (key) => say(key, { layer: m + 1 });
      const width = { id: `${hidden}-${m}`, type: "number", min, max, value: layer.width, ariaLabel: words("neurons") };
      const name = { id: `${activation}-${m}`, ariaLabel: words("activation"), onchange: save((value) => (layer.name = value)) };
      const remove = { id: `${prefix}remove-${m}`, ariaLabel: words("remove"), onclick: save(() => layers.splice(m, 1), true) };
      return element(
        "div",
        { className: "pair" },
        element("span", {}, words("layer")),
        element("input", { ...width, onchange: save((value) => (layer.width = value)) }),
        select(name, this.table[activation].choices, layer.name, String),
        element("button", remove, "×"),
      );
    });
    const add = save(() => layers.push({ width: 4, name: layers.at(-1)?.name ?? given[0] }), true);
    const button = element("button", { id: `${prefix}add-layer`, disabled: layers.length >= this.limits.layers, onclick: add }, say("add_layer"));
    return element("div", { className: "layers" }, ...rows, button);
  }
}

function select(properties, choices, chosen, words) {
  return element("select", properties, ...choices.map((value) => new Option(words(value), value, false, value === chosen)));
}

// A control for each entry of the table in settings.py, and the URL that holds their values.

import { $, element, keepingFocus, select } from "./dom.js";
import { say, wordFor } from "./words.js";

export const RIVAL = "b.";
const COLUMNS = ["first", "second", "target"];
const UNLISTED = ["seed", "lesson", "activation", `${RIVAL}activation`]; // chosen by a picture, by a link, or with the layer
const LOG_SLIDER = [-4, 1]; // powers of ten; the box beside it reaches further

export class Controls {
  /** `changed(name)` is called when the reader has changed a setting, and `refused(limits)` for a number out of range. */
  constructor(table, limits, changed, refused) {
    Object.assign(this, { table, limits, changed, refused, upload: null, task: "classification", values: {} });
    const given = new URLSearchParams(location.search);
    for (const [name, one] of Object.entries(table)) {
      if (given.has(name) || one.group !== "rival") this.values[name] = given.get(name) ?? one.default; // the server fills in B
    }
  }

  /** It leaves out defaults, and what B inherits from A. */
  get address() {
    const { values, table } = this;
    const usual = (name) => (table[name].group === "rival" ? values[name.replace(RIVAL, "")] : table[name].default);
    const names = Object.keys(table).filter((name) => name in values && values[name] !== usual(name));
    const isTwin = `${RIVAL}optimizer` in values && !names.some((name) => name.startsWith(RIVAL));
    if (isTwin) names.push(`${RIVAL}optimizer`);
    return `?${new URLSearchParams(names.map((name) => [name, values[name]]))}`.replaceAll("%2C", ",");
  }

  set(name, value) {
    const { values } = this;
    if (COLUMNS.includes(name)) {
      const twin = COLUMNS.find((other) => value && values[other] === value);
      if (twin) values[twin] = values[name]; // a column has one role, so the two swap
      if (name === "target" || twin === "target") values.task = "";
    }
    if (name === "data") values.lesson = "";
    values[name] = String(value);
    this.changed(name);
  }

  build() {
    keepingFocus(() => {
      for (const group of new Set(Object.values(this.table).map((one) => one.group))) {
        const names = Object.keys(this.table).filter((name) => this.table[name].group === group && this.applies(name));
        $(`#${group}-controls`).replaceChildren(...names.map((name) => this.control(name)));
      }
    });
  }

  applies(name) {
    const { group, when } = this.table[name], prefix = group === "rival" ? RIVAL : "";
    if (UNLISTED.includes(name) || !(name in this.values)) return false;
    if ((prefix && this.values.race !== "yes") || (group === "columns" && !this.upload)) return false;
    const valueOf = (other) => (other === "learns" ? this.task : this.values[prefix + other]);
    return Object.entries(when).every(([other, allowed]) => allowed.includes(valueOf(other)));
  }

  control(name) {
    const setting = this.table[name], plain = name.replace(RIVAL, ""), value = this.values[name];
    const label = element("label", { htmlFor: name }, say(`setting_${plain}`));
    const row = (...parts) => element("div", { className: "control" }, ...parts);
    const menu = (choices, chosen, words) =>
      row(label, select(choices.map((one) => [one, words(one)]), chosen, (one) => this.set(name, one), { id: name }));
    if (setting.per_layer) return row(this.layers(name.slice(0, -plain.length)));
    if (plain === "init") {
      const isEvolved = setting.choices.includes(value), id = `${name}-kind`;
      const kinds = [setting.default, ...setting.choices].map((one, k) => [one, wordFor(plain, k ? one : "random")]);
      const choose = (one) => {
        this.set(name, one);
        this.build();
      };
      const kind = row(element("label", { htmlFor: id }, say("init_kind")), select(kinds, isEvolved ? value : setting.default, choose, { id }));
      return element("div", {}, kind, isEvolved ? "" : row(label, this.slider(name, label.textContent)));
    }
    if (setting.span.length) return row(label, this.slider(name, label.textContent));
    if (name === "race") {
      const onchange = ({ target }) => this.set(name, target.checked ? "yes" : "no");
      return row(element("input", { id: name, type: "checkbox", checked: value === "yes", onchange }), label);
    }
    if (name === "target") return menu(this.upload.targets, value, String);
    if (name === "first") return menu(this.upload.inputs, value, String);
    if (name === "second") return menu([...this.upload.inputs, ""], value, (column) => column || say("none"));
    if (name === "task" && this.task) return menu(setting.choices.slice(1), value || this.task, (one) => wordFor(plain, one));
    return menu(setting.choices, value, (one) => wordFor(plain, one));
  }

  /** A box that keeps its last good value: `current()` is put back in place of anything outside the setting's span. */
  box(name, properties, current, accept) {
    const { span: [low, high, step], is_whole: isWhole } = this.table[name];
    const box = element("input", { type: "number", min: low, max: high, step: step ?? "any", value: current(), ...properties });
    box.onchange = () => {
      const value = box.valueAsNumber;
      if (value >= low && value <= high && (Number.isInteger(value) || !isWhole)) return accept((box.value = value));
      box.value = current();
      this.refused({ text: isWhole ? "whole_within" : "within", name: box.ariaLabel, low, high, kept: box.value });
    };
    return box;
  }

  slider(name, ariaLabel) {
    const [min, max, step] = this.table[name].span;
    const [toSlider, fromSlider] = step ? [Number, Number] : [Math.log10, (power) => +(10 ** power).toPrecision(2)];
    const scale = step ? { min, max, step } : { min: LOG_SLIDER[0], max: LOG_SLIDER[1], step: 0.1 };
    const range = element("input", { id: `${name}-slider`, type: "range", ariaLabel, ...scale, value: toSlider(this.values[name]) });
    const box = this.box(name, { id: name, ariaLabel }, () => this.values[name], (value) => {
      Object.assign(range, { value: toSlider(value), ariaValueText: value });
      this.set(name, value);
    });
    range.ariaValueText = box.value;
    range.oninput = () => this.set(name, (range.ariaValueText = box.value = fromSlider(range.value)));
    return element("div", { className: "pair" }, range, box);
  }

  layers(prefix) {
    const [hidden, activation] = [`${prefix}hidden`, `${prefix}activation`];
    const widths = this.values[hidden].split(",").filter(Boolean), given = (this.values[activation] || "tanh").split(",");
    const layers = widths.slice(0, this.limits.layers).map((width, m) => ({ width, name: given[m] ?? given.at(-1) }));
    const save = (edit, rebuild) => (value) => {
      edit(value);
      const names = layers.map((layer) => layer.name);
      this.values[activation] = new Set(names).size > 1 ? names.join() : (names[0] ?? given[0]);
      this.set(hidden, layers.map((layer) => layer.width).join());
      if (rebuild) {
        this.build();
        document.getElementById(`${prefix}${layers.length < this.limits.layers ? "add-layer" : `remove-${layers.length - 1}`}`).focus();
      }
    };
    const names = this.table[activation].choices.map((name) => [name, name]);
    const rows = layers.map((layer, m) => {
      const words = (key) => say(key, { layer: m + 1 });
      const remove = { id: `${prefix}remove-${m}`, ariaLabel: words("remove"), onclick: save(() => layers.splice(m, 1), true) };
      return element(
        "div",
        { className: "pair" },
        element("span", {}, words("layer")),
        this.box(hidden, { id: `${hidden}-${m}`, ariaLabel: words("neurons") }, () => layer.width, save((value) => (layer.width = value))),
        select(names, layer.name, save((value) => (layer.name = value)), { id: `${activation}-${m}`, ariaLabel: words("activation") }),
        element("button", remove, "×"),
      );
    });
    const add = save(() => layers.push({ width: 4, name: layers.at(-1)?.name ?? given[0] }), true);
    const button = element("button", { id: `${prefix}add-layer`, disabled: layers.length >= this.limits.layers, onclick: add }, say("add_layer"));
    return element("div", { className: "layers" }, ...rows, button);
  }
}

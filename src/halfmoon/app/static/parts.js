// The small pieces that every screen is made of.

import { element } from "./dom.js";
import { say, sentence } from "./language.js";

const ICONS = {
  open: "M3 19V6h6l2 2h8v3M3 19l3-8h16l-3 8z",
  data: "M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14",
  results: "M4 4v16h16M8 16v-4M12.5 16V7M17 16v-6",
  report: "M6 3h8l4 4v14H6zM14 3v4h4M9 12h6M9 16h6",
  explore: "M3 18c6 0 6-11 11-11 3 0 4 2 7 2M11 3v18",
  predict: "M3 12h11M10 8l4 4-4 4M14 4h6v16h-6",
  export: "M12 4v11M8 11l4 4 4-4M5 16v4h14v-4",
  upload: "M12 16V5M8 9l4-4 4 4M5 16v4h14v-4",
  caution: "M12 4l9 16H3zM12 10v4.5M12 17v.3",
  good: "M5 12.5l4.5 4.5L19 7.5",
};

export function svg(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const icon = (name) => svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: ICONS[name] }));

/** Children that are null or false are left out. */
export const box = (className, ...children) => element("div", { className }, ...children.filter(Boolean));
export const text = (tag, content, className = "") => element(tag, { className }, content);
export const button = (id, label, onclick, className = "") => element("button", { id, type: "button", className, onclick }, ...[label].flat());

export const card = (title, className, ...children) =>
  element("section", { className: `card ${className}` }, ...[title && text("h2", title), ...children].filter(Boolean));

export const heading = (title, remark, ...actions) =>
  element("header", {}, box("titles", text("h1", title), remark && text("p", remark)), box("actions", ...actions));

export const notes = (messages) => element("ul", { className: "notes" }, ...messages.map((one) => text("li", sentence(one))));

const opened = new Set();
/** It stays open or shut when its screen is drawn again. */
export function fold(id, title, ...children) {
  const ontoggle = ({ target }) => opened[target.open ? "add" : "delete"](id);
  return element("details", { open: opened.has(id), ontoggle }, element("summary", { id }, title), ...children.filter(Boolean));
}

/** Each row is a list of texts or elements. */
export function grid(names, rows, className = "") {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const table = element("table", { className }, element("thead", {}, line("th", names)), element("tbody", {}, ...rows.map((row) => line("td", row))));
  return element("div", { className: "scroller", tabIndex: 0 }, table);
}

/** Cut in the middle, since long names often differ only at the end. A Chinese character counts as two letters. */
export function shortened(words, most) {
  const letters = [...words], room = Math.floor((most * letters.length) / words.replace(/[\u2e80-\uffef]/g, "..").length);
  if (!(letters.length > room)) return words;
  const tail = Math.floor((room - 1) / 2);
  return `${letters.slice(0, Math.max(room - 1 - tail, 1)).join("")}…${letters.slice(letters.length - tail).join("")}`;
}

/** A name that may be long, with the whole of it under the pointer. */
export const named = (tag, name, most, properties = {}) => element(tag, { title: name, ...properties }, shortened(name, most));

/** Widens a box to show all of its value. */
export function widen(input) {
  input.style.minWidth = `max(5.4rem, ${Math.min(input.value.length, 24) + 2.5}ch)`;
}

export const count = (number) => number.toLocaleString("en");
export const counted = (key, number) => say(number === 1 ? `one_${key}` : `${key}s`, { count: count(number) });
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** To four figures, or as many more as tell apart values that are `span` apart. An exponent only at the extremes. */
export function amount(value, span = Math.abs(value), keepsZeros = false) {
  if (value === null) return "–";
  const size = Math.abs(value);
  if (size && (size < 1e-5 || size >= 1e12)) return value.toExponential(3);
  const decimals = Math.min(Math.max(3 - Math.floor(Math.log10(Math.min(span, size) || size || 1)), 0), 12);
  return (+value.toFixed(decimals)).toLocaleString("en", { minimumFractionDigits: keepsZeros ? decimals : 0, maximumFractionDigits: decimals, useGrouping: size >= 1e4 });
}

/** From days since 1970; with the time of day, if it has one. */
export const dated = (days) => new Date(Math.round(days * 86400) * 1000).toISOString().slice(0, 16).replace("T00:00", "").replace("T", " ");

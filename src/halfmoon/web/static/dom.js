// Text always goes in as text, so that nothing in a user's table is taken for markup.

export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** `choices` are [value, text], and the values may be of any type. */
export function select(choices, chosen, changed, properties = {}) {
  const options = choices.map(([value, text]) => new Option(text, value ?? "", false, value === chosen));
  return element("select", { ...properties, onchange: ({ target }) => changed(choices[target.selectedIndex][0]) }, ...options);
}

/** Rebuilds part of the page, and gives the keyboard back to the control that had it. */
export function keepingFocus(rebuild) {
  const { id, type, selectionStart, selectionEnd } = document.activeElement;
  rebuild();
  const again = id && document.activeElement.id !== id && document.getElementById(id);
  if (!again) return;
  again.focus({ preventScroll: true });
  if (type === "text") again.setSelectionRange(selectionStart, selectionEnd);
}

/** Unlike `disabled`, this leaves the keyboard on the button. Its handler must ask `isOff`. */
export const turnOff = (button, off) => (button.ariaDisabled = String(off));
export const isOff = (button) => button.ariaDisabled === "true";

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Three digits, without an exponent where that is short. */
export function brief(value, digits = 3) {
  if (value === null) return "∞";
  const size = Math.abs(value);
  return size && (size < 1e-3 || size >= 1e6) ? value.toExponential(digits - 2) : String(+value.toPrecision(digits));
}

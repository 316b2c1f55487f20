// Text always goes in as text, so that nothing in a user's table is taken for markup.

export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

/** A cleared context that draws in CSS pixels, at the screen's own resolution. */
export function surface(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  const [across, down] = [width, height].map((size) => Math.max(Math.round(size * devicePixelRatio), 1));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return { pen, width, height };
}

export function stroke(pen, points, colour, width, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
  pen.setLineDash(dashes);
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
}

export function write(pen, text, x, y, textAlign, textBaseline, size, room) {
  Object.assign(pen, { font: `${size}px system-ui, sans-serif`, fillStyle: "#30343a", textAlign, textBaseline });
  pen.fillText(text, x, y, room);
}

/** Three digits, without an exponent where that is short. */
export function brief(value, digits = 3) {
  if (value === null) return "∞";
  const size = Math.abs(value);
  return size && (size < 1e-3 || size >= 1e6) ? value.toExponential(digits - 2) : String(+value.toPrecision(digits));
}

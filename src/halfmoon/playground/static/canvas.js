// Lines and text on a canvas.

const FONT = getComputedStyle(document.documentElement).fontFamily;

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
  Object.assign(pen, { font: `${size}px ${FONT}`, fillStyle: "#3b4756", textAlign, textBaseline });
  pen.fillText(text, x, y, room);
}

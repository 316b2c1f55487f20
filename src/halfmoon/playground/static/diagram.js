// The network, from its inputs at the top to its outputs at the bottom. Each neuron is a picture of its response.

import { stroke, surface, write } from "./canvas.js";
import { BLUE, ORANGE, paintOutputs } from "./pictures.js";

const MOST_LINKS = 150; // drawn in each layer: the strongest

/** `picked` is [layer, neuron], or null. Returns a function that finds the neuron nearest a point. */
export function paintDiagram(canvas, { weights, responses }, names, picked, letter) {
  const gap = 3.6 * letter, room = canvas.clientWidth;
  let top = 0;
  const layers = responses.map((neurons, m) => {
    const pitch = Math.min((room - 2) / neurons.length, (m ? 8 : 16) * letter), size = Math.min(pitch * 0.9, 4 * letter);
    const layer = { top, size, centre: (k) => room / 2 + pitch * (k - (neurons.length - 1) / 2) };
    top += size + gap;
    return layer;
  });
  canvas.style.height = `${Math.ceil(top - gap)}px`;
  const { pen } = surface(canvas);

  weights.forEach((matrix, m) => {
    const [from, to] = [layers[m], layers[m + 1]];
    const links = matrix.flatMap((line, j) => line.map((weight, i) => ({ weight, i, j })));
    for (const { weight, i, j } of links.sort((a, b) => Math.abs(a.weight) - Math.abs(b.weight)).slice(-MOST_LINKS)) {
      const ends = [[from.centre(i), from.top + from.size], [to.centre(j), to.top]];
      stroke(pen, ends, `${weight > 0 ? ORANGE : BLUE}b0`, Math.min(0.2 + Math.abs(weight), 5) * (letter / 13));
    }
  });
  layers.forEach(({ top, size, centre }, m) =>
    responses[m].forEach((outputs, k) => paintOutputs(pen, outputs, centre(k) - size / 2, top, size, true)),
  );
  const [{ centre, size }] = layers;
  names.forEach((name, k) =>
    write(pen, name, centre(k) + (k ? 0.6 : -0.6) * size, size / 2, k ? "left" : "right", "middle", letter, centre(0) - size),
  );
  if (picked) {
    const { top, size, centre } = layers[picked[0]];
    Object.assign(pen, { strokeStyle: "#16202c", lineWidth: 3 }).strokeRect(centre(picked[1]) - size / 2 + 1, top + 1, size - 2, size - 2);
  }

  const nearest = (distances) => distances.indexOf(Math.min(...distances));
  return (x, y) => {
    const m = 1 + nearest(layers.slice(1).map(({ top, size }) => Math.abs(top + size / 2 - y)));
    return [m, nearest(responses[m].map((_, k) => Math.abs(layers[m].centre(k) - x)))];
  };
}

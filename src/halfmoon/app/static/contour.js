// The prediction over two inputs, with the others where their lines are.

import { ask, latestOnly } from "./api.js";
import { element, select } from "./dom.js";
import { axisOf, valueAt } from "./explore.js";
import { say } from "./language.js";
import { amount, box, card, text } from "./parts.js";
import { chart, spanOf, ticks } from "./plot.js";

const REST_MS = 120; // the curves come first: it is drawn again only when a drag pauses
const SHADES = [[244, 249, 214], [170, 219, 183], [72, 176, 194], [34, 110, 172], [24, 48, 116]];

function shade(share) {
  const at = share * (SHADES.length - 1), k = Math.min(Math.floor(at), SHADES.length - 2);
  return SHADES[k].map((channel, c) => Math.round(channel + (at - k) * (SHADES[k + 1][c] - channel)));
}

/** The two settings that a place along an axis lies between, and how far. A rare label has none, and gives -1. */
function between(input, settings, share) {
  if (input.labels) return [...Array(2).fill(settings.indexOf(valueAt(input, share))), 0];
  const value = input.span[0] + share * (input.span[1] - input.span[0]);
  const k = Math.max(settings.findLastIndex((one) => one <= value), 0), next = Math.min(k + 1, settings.length - 1);
  return [k, next, next > k ? (value - settings[k]) / (settings[next] - settings[k]) : 0];
}

/** Bands of colour between round levels. Where the model has a caution they are pale and hatched. */
function paint(canvas, { settings, values, novelty }, [first, second], levels, colours) {
  const { width, height } = canvas, image = new ImageData(width, height);
  const columns = Array.from({ length: width }, (_, x) => between(first, settings[0], (x + 0.5) / width));
  for (let y = 0; y < height; y++) {
    const [j, above, up] = between(second, settings[1], 1 - (y + 0.5) / height);
    for (let x = 0; x < width; x++) {
      const [i, right, along] = columns[x];
      if (i < 0 || j < 0) continue;
      const mixed = (cells) => (1 - up) * ((1 - along) * cells[j][i] + along * cells[j][right]) + up * ((1 - along) * cells[above][i] + along * cells[above][right]);
      const value = mixed(values), at = 4 * (y * width + x);
      let band = 0;
      while (band < levels.length && value >= levels[band]) band++;
      const [veil, share] = (x + y) % 8 < 1 ? [140, 0.7] : [255, 0.45], cover = mixed(novelty) > 1 ? share : 0;
      for (let c = 0; c < 3; c++) image.data[at + c] = colours[band][c] + cover * (veil - colours[band][c]);
      image.data[at + 3] = 255;
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function colourBar(levels, colours, span) {
  const every = Math.ceil((levels.length * amount(levels.at(-1) ?? 0, span).length) / 32);
  return colours.map((colour, k) => {
    const swatch = element("i", {}, text("span", k < levels.length && k % every === 0 ? amount(levels[k], span) : ""));
    swatch.style.background = `rgb(${colour})`;
    return swatch;
  });
}

export function contourCard(view) {
  const { inputs, ranked, state, run, move } = view;
  const numbersFirst = ranked.toSorted((a, b) => Boolean(inputs[a].labels) - Boolean(inputs[b].labels));
  const pair = (state.pair ??= numbersFirst.slice(0, 2));
  const canvas = element("canvas"), bar = box("colour-bar");
  let surface = null, painted = null, timer = 0;

  const drawing = chart(say("contour"), (plot) => {
    if (!surface) return;
    const both = surface.pair.map((place) => inputs[place]);
    const axes = plot(...both.map((input) => ({ ...axisOf(input), title: input.name })));
    axes.dots(...surface.pair.map((place) => [state.point[place]]), "knob", 5.5);
    const [width, height] = [axes.area.width, axes.area.height].map((size) => Math.max(Math.round(size * Math.min(devicePixelRatio, 2)), 1));
    if (painted === surface && canvas.width === width) return;
    const span = view.isClasses ? [0, 1] : spanOf(surface.values.flat(), 0);
    const levels = ticks(span, 9).filter((level) => level > span[0] && level < span[1]);
    const colours = Array.from({ length: levels.length + 1 }, (_, k) => shade(k / Math.max(levels.length, 1)));
    paint(Object.assign(canvas, { width, height }), (painted = surface), both, levels, colours);
    bar.replaceChildren(...colourBar(levels, colours, span[1] - span[0]));
  });
  drawing.prepend(canvas);
  canvas.onpointerdown = canvas.onpointermove = ({ buttons, offsetX, offsetY }) => {
    const shares = [offsetX / canvas.clientWidth, 1 - offsetY / canvas.clientHeight].map((share) => Math.min(Math.max(share, 0), 1));
    if (buttons) move(Object.fromEntries(surface.pair.map((place, k) => [place, valueAt(inputs[place], shares[k])])));
  };

  const fetchSurface = latestOnly(async () => {
    const asked = [...pair];
    surface = { ...(await ask("contour", { run: run.number, point: state.point, pair: asked, output: state.output })), pair: asked };
    drawing.redraw();
  });
  const choose = (k) => (place) => {
    if (place === pair[1 - k]) menus[1 - k].value = pair[1 - k] = pair[k];
    pair[k] = place;
    fetchSurface();
  };
  const menus = ["across", "up"].map((name, k) => select(inputs.map((input, place) => [place, input.name]), pair[k], choose(k), { id: name, ariaLabel: say(name) }));
  const title = say(view.isClasses ? "contour_of_class" : "contour_of", { name: view.outputs[state.output] });
  const refresh = () => {
    drawing.redraw();
    clearTimeout(timer);
    timer = setTimeout(fetchSurface, surface ? REST_MS : 0);
  };
  return Object.assign(card(title, "contour", box("pair", menus[0], "×", menus[1]), drawing, bar), { refresh });
}

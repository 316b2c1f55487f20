// Five short lessons: what to press, what to watch, and why it happens. settings.py has their links.

import { $, element } from "./dom.js";
import { language, learn, say } from "./language.js";

const PARTS = ["press", "watch", "why"];

learn({
  try: ["Try", "试一试"],
  press: ["Do", "操作"],
  watch: ["Watch", "观察"],
  why: ["Why", "原因"],
  next_lesson: ["Next: {title}", "下一课：{title}"],
  end_lesson: ["Close the lesson", "关闭本课"],

  minima: ["Local minima: four neurons", "局部极小：四个神经元"],
  minima_press: ["Press Play. After 50 epochs, choose a small picture whose boundary is still straight.", "点击“开始”。50 轮之后，选一个边界仍是直线的小图。"],
  minima_watch: ["Some starts bend round both moons. Others stay near a loss of 0.26, and their neurons all show much the same line.", "有的初值能绕开两个月牙；有的损失停在 0.26 附近，各神经元画出的几乎是同一条直线。"],
  minima_why: [
    "Gradient descent only goes downhill. Where every small change makes things worse, it stays. With 20 neurons there is nearly always a way down.",
    "梯度下降只会往低处走；如果任何微小的改动都使损失变大，它就停在原地。改用 20 个神经元，几乎总能找到下降的路。",
  ],

  race: ["A race on the spirals", "双螺旋上的对比"],
  race_press: ["Press Play, and let both run for 50 epochs.", "点击“开始”，让两边都训练 50 轮。"],
  race_watch: ["A and B are the same network from the same starts. B winds round the spirals while A is still a blur.", "A 和 B 的网络与初值都相同。B 已沿螺旋绕开时，A 还是一片模糊。"],
  race_why: [
    "Gradient descent knows only the slope, and zigzags along narrow valleys. Levenberg-Marquardt also estimates the curvature, so each step costs more and goes much further.",
    "梯度下降只知道坡度，在狭长的谷底来回折返。Levenberg-Marquardt 还估计曲率，每一步的计算量更大，但走得远得多。",
  ],

  homework: ["Why the homework fails", "作业题为何学不会"],
  homework_press: ["Press Play, and let both run for 200 epochs.", "点击“开始”，让两边都训练 200 轮。"],
  homework_watch: ["A stays almost flat through the three waves. From many of the same starts, B follows them.", "面对三个波，A 几乎仍是一条平线；而从同样的初值出发，B 常常能跟上。"],
  homework_why: [
    "Five neurons are enough, but each must become steep and take a slope of its own. From small weights the gradient toward that is tiny, so plain descent crawls.",
    "五个神经元足够，但每个都必须变陡，并各自负责一段斜坡。从很小的权值出发，指向那里的梯度极小，普通的梯度下降只能缓慢爬行。",
  ],

  symmetry: ["Starting from zeros", "从全零权值开始"],
  symmetry_press: ["Press One step, and read A's sensitivities below. Then press Play.", "点击“单步”，查看下方 A 的敏感度；然后点击“开始”。"],
  symmetry_watch: ["A starts from zeros, so its output is the same everywhere and its picture is blank. It never learns. B starts from random weights, and does.", "A 从全零开始，输出处处相同，所以图是空白的，而且永远学不会。B 从随机权值开始，能够学会。"],
  symmetry_why: [
    "The error flows back through W2, which is 0, so d1 is 0. The hidden outputs are 0 too, so W2 gets no gradient. Only the last bias moves.",
    "误差经 W2 反向传播，而 W2 为 0，所以 d1 为 0；隐层输出也是 0，所以 W2 得不到梯度。只有最后一个偏置在变。",
  ],

  rate: ["Too high a rate", "学习率过大"],
  rate_press: ["Press Play. Then set the learning rate to 2, and last to 0.1.", "点击“开始”。再把学习率改为 2，最后改为 0.1。"],
  rate_watch: ["At 0.9 the fit jumps about and stays poor. At 2 the loss leaves the chart. At 0.1 it falls smoothly.", "0.9 时曲线来回跳动，拟合很差；2 时损失冲出图表；0.1 时损失平稳下降。"],
  rate_why: [
    "A step is the rate times the gradient. One that is too long crosses the valley. If it lands higher than it began, the next is longer still.",
    "步长等于学习率乘以梯度。步子太大就会越过谷底；如果落点比起点还高，下一步就更大。",
  ],
});

/** `links` has each lesson's settings. `end` is called when the reader closes the current one. */
export function showLessons(links, current, end) {
  const names = Object.keys(links);
  const link = (name, text) => {
    const href = `?${links[name]}${language === "zh" ? "&lang=zh" : ""}&lesson=${name}`;
    return element("a", { href, ariaCurrent: name === current ? "page" : null }, text);
  };
  $("#lessons").replaceChildren($("#try"), ...names.map((name) => link(name, say(name))));
  $("#lesson").hidden = !names.includes(current);
  if ($("#lesson").hidden) return;
  const next = names[names.indexOf(current) + 1];
  $("#lesson").replaceChildren(
    element("h2", { id: "lesson-title" }, say(current)),
    element("button", { ariaLabel: say("end_lesson"), onclick: end }, "×"),
    ...PARTS.map((part) => element("p", {}, element("b", {}, say(part)), " ", say(`${current}_${part}`))),
    next ? link(next, say("next_lesson", { title: say(next) })) : "",
  );
}

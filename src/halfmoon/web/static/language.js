// The page's language. Its own words are pairs of English and Chinese; the server's come as {en, zh}.

const WORDS = {
  unset: ["default", "默认"],
  yes: ["yes", "是"],
  no: ["no", "否"],
  copy: ["Copy", "复制"],
  copied: ["Copied", "已复制"],
  close: ["Close", "关闭"],
  starting: ["Starting. The very first time, compiling for this processor takes about half a minute.", "正在启动。首次运行需要为本机处理器编译，约半分钟。"],
};

export let language = "en";

export const learn = (words) => Object.assign(WORDS, words);
export const knows = (key) => key in WORDS;

/** `words` is a key of the page's own, or a message from the server. */
export function say(words, values = {}) {
  if (typeof words !== "string") return words[language];
  return WORDS[words][Number(language === "zh")].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

/** The library's messages begin in lower case, and have no full stop. A file's name keeps its case. */
export function sentence(words, values) {
  const text = say(words, values).replace(/^(?!halfmoon)[a-z](?=[a-z]*[ ,])/, (first) => first.toUpperCase());
  return /[.。?？]$/.test(text) ? text : text + (language === "zh" ? "。" : ".");
}

export function translate(within) {
  for (const part of within.querySelectorAll("[data-say]")) part.textContent = say(part.dataset.say);
  for (const part of within.querySelectorAll("[data-label]")) part.ariaLabel = say(part.dataset.label);
}

export function speak(code) {
  language = code === "zh" ? "zh" : "en";
  document.documentElement.lang = { en: "en", zh: "zh-CN" }[language];
  translate(document);
}

// Toasts, and the dialog that asks before something large.

import { $, element, fromTemplate, sentence } from "./dom.js";

const SHOWN_FOR = 6000; // ms
const items = (lines) => lines.filter(Boolean).map((textContent) => element("li", { textContent }));

/** A toast replaces the one with the same `topic`. Only plain good news goes away by itself. */
export function toast(topic, title, { lines = [], failed = false, progress, download, onStop } = {}) {
  let node = [...$("#toasts").children].find((each) => each.dataset.topic === topic);
  node ??= $("#toasts").appendChild(fromTemplate("#toast"));
  node.dataset.topic = topic;
  node.classList.toggle("failed", failed);
  $("strong", node).textContent = title;
  $("ul", node).replaceChildren(...items(lines));
  Object.assign($("progress", node), { hidden: progress === undefined, value: progress ?? 0 });
  Object.assign($("a", node), { hidden: !download, href: download ?? "" });
  Object.assign($(".stop", node), { hidden: !onStop, onclick: onStop });
  Object.assign($(".dismiss", node), { hidden: progress !== undefined, onclick: () => node.remove() });
  clearTimeout(node.timer);
  if (!failed && !download && progress === undefined) node.timer = setTimeout(() => node.remove(), SHOWN_FOR);
}

export function dismiss(topic) {
  [...$("#toasts").children].find((each) => each.dataset.topic === topic)?.remove();
}

export const complain = (title) => (error) => toast(title, title, { lines: [sentence(error.message)], failed: true });

export function confirmed(title, lines, verb) {
  const dialog = $("#confirm");
  $("h2", dialog).textContent = title;
  $("ul", dialog).replaceChildren(...items(lines));
  $(".primary", dialog).textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.onclick = ({ target }) => target.matches("button") && dialog.close(target.value);
}

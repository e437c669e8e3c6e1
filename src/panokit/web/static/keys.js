// The keyboard.

import * as actions from "./actions.js";
import { $ } from "./dom.js";
import { exportOne } from "./exports.js";
import { look, setMode } from "./stage.js";

const showKeys = () => $("#keys").showModal();

const KEYS = {
  arrowup: (step) => actions.nudge("pitch", step),
  arrowdown: (step) => actions.nudge("pitch", -step),
  arrowright: (step) => actions.nudge("roll", step),
  arrowleft: (step) => actions.nudge("roll", -step),
  enter: actions.accept,
  j: () => actions.step(1),
  k: () => actions.step(-1),
  pagedown: () => actions.step(1),
  pageup: () => actions.step(-1),
  r: actions.reset,
  0: actions.keepAsShot,
  w: () => look(0, 10),
  a: () => look(-15, 0),
  s: () => look(0, -10),
  d: () => look(15, 0),
  "+": () => look(0, 0, 0.8),
  "=": () => look(0, 0, 0.8),
  "-": () => look(0, 0, 1.25),
  b: () => setMode("before"),
  g: () => setMode("guides"),
  t: () => setMode("pull"),
  l: actions.nextStyle,
  v: actions.vary,
  e: exportOne,
  "?": showKeys,
};

document.onkeydown = (event) => {
  const { target } = event, key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
  if (target.matches("[type=text], [type=search]")) return void (["enter", "escape"].includes(key) && target.blur());
  if (key === "shift") return setMode("shift", true);
  const isTheControls = key === "enter" ? target.matches("button, a") : key.startsWith("arrow") && target.matches("input");
  if (isTheControls || !Object.hasOwn(KEYS, key)) return;
  event.preventDefault();
  if (!(event.repeat && key === "enter")) KEYS[key](event.shiftKey ? 1 : 0.1);
};
document.onkeyup = (event) => event.shiftKey || setMode("shift", false);
addEventListener("blur", () => setMode("shift", false));

// After a click, the keys go to the picture again. A control that was reached by Tab keeps them.
document.addEventListener("click", ({ target, detail }) => {
  if (detail && !target.closest("dialog")) target.closest("button, [type=range]")?.blur();
});
$("#help").onclick = showKeys;

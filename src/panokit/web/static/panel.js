// The controls for the open picture's tilt and style.

import * as actions from "./actions.js";
import { call } from "./api.js";
import { $, counted, degrees, element, press, sentence, setBadge } from "./dom.js";
import { complain, confirmed } from "./messages.js";
import { current, isEditable, pictures, store, subscribe, sync } from "./store.js";

const SLIDER_REACH = 15; // degrees either side of the estimate
const dials = document.querySelectorAll(".dial");
let shownId;

const title = (style) => sentence(style.replaceAll("-", " "));

function describe({ status, estimate, reviewed, pitch, roll }) {
  if (status === "waiting") return "Looking for the horizon…";
  if (status === "failed") return "";
  if (!estimate) return reviewed ? "These angles were given, not estimated." : "The file has changed since these angles were chosen. Check them, and accept.";
  const found = `Estimate: pitch ${degrees(estimate.pitch)}, roll ${degrees(estimate.roll)}, within ${degrees(estimate.uncertainty)}.`;
  if (status === "unsure") return `${found} It is applied only if you accept it.`;
  return reviewed || pitch || roll ? found : `${found} That counts as level.`;
}

/** What someone is typing stays as typed. */
function fill(input, value) {
  if (input === document.activeElement && input.type === "text" && shownId === store.currentId) return;
  input.value = value;
  input.setCustomValidity("");
}

function render() {
  const picture = current();
  $("#controls").disabled = !isEditable();
  if (store.setup && !$("#styles").children.length) addStyles();
  $("#status").hidden = !picture;
  if (!picture) return;
  setBadge($("#status"), picture);
  $("#estimate").textContent = describe(picture);
  $("#reset").disabled = !picture.reviewed && Boolean(picture.estimate);
  for (const dial of dials) {
    const name = dial.dataset.angle, angle = picture[name], slider = $("[type=range]", dial);
    if (shownId !== picture.id || !(Number(slider.min) <= angle && angle <= Number(slider.max)) || !picture.reviewed) {
      const middle = Math.abs(angle) < SLIDER_REACH - 3 ? 0 : Math.round(angle);
      Object.assign(slider, { min: middle - SLIDER_REACH, max: middle + SLIDER_REACH });
    }
    fill(slider, angle);
    fill($("[type=text]", dial), angle.toFixed(2));
  }
  renderLook(picture);
  shownId = picture.id;
}

function renderLook({ look, like }) {
  for (const button of $("#styles").children) press(button, button.value === (look?.style ?? ""));
  $("#look").hidden = !look;
  if (!look) return;
  fill($("#strength"), look.strength);
  fill($("#seed"), look.seed);
  $("#percent").textContent = `${Math.round(100 * look.strength)}%`;
  const style = store.setup.styles.find(({ name }) => name === look.style);
  $("#terms").classList.toggle("restricted", Boolean(style?.non_commercial));
  const hint = style?.non_commercial ? style.terms : "Styles are made for outdoor pictures in daylight.";
  $("#terms").textContent = like ? `Follows ${like}. ${hint}` : hint;
}

function addStyles() {
  for (const { name, terms } of [{ name: "", terms: "" }, ...store.setup.styles]) {
    const onclick = () => actions.changeLook({ style: name });
    $("#styles").append(element("button", { value: name, textContent: title(name || "original"), title: terms, onclick }));
  }
}

async function useForAll() {
  const { look } = current(), all = pictures();
  const replaced = all.filter((each) => each.look && JSON.stringify(each.look) !== JSON.stringify(look)).length;
  const question = look ? `Use ${title(look.style)} for ${counted(all.length)}?` : "Remove the style from every picture?";
  const lines = [
    look && `With seed ${look.seed}, at ${Math.round(100 * look.strength)}% strength.`,
    replaced && `This replaces what was chosen for ${counted(replaced)}.`,
  ];
  if (await confirmed(question, lines, look ? "Use for all" : "Remove")) {
    await sync(() => call("PUT", "look", { json: { look } })).catch(complain("The style wasn't changed"));
  }
}

/** A number field would drop the comma of "2,5" in an English browser, and give 25. */
const whenValid = (action) => ({ target }) => {
  const value = Number(target.value.replace("−", "-").replace(",", ".").replace("°", "").trim() || NaN);
  target.setCustomValidity(Math.abs(value) <= (target.dataset.limit ?? Infinity) ? "" : "Not a number in range");
  if (target.checkValidity()) action(value);
};

for (const dial of dials) {
  const name = dial.dataset.angle;
  for (const input of dial.querySelectorAll("input")) input.oninput = whenValid((angle) => actions.setAngle(name, angle));
  for (const button of dial.querySelectorAll("button")) {
    button.onclick = ({ shiftKey }) => actions.nudge(name, button.value * (shiftKey ? 1 : 0.1));
  }
}
$("#strength").oninput = whenValid((strength) => actions.changeLook({ strength }));
$("#seed").oninput = whenValid((seed) => actions.changeLook({ seed }));
$("#controls").addEventListener("focusout", () => setTimeout(render));
$("#shuffle").onclick = actions.vary;
$("#look-all").onclick = useForAll;
$("#reset").onclick = actions.reset;
$("#as-shot").onclick = actions.keepAsShot;
$("#accept").onclick = actions.accept;
$("#previous").onclick = () => actions.step(-1);
$("#next").onclick = () => actions.step(1);
subscribe(render);

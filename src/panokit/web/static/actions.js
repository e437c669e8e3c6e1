// What the buttons and keys do to the open picture.

import { toast } from "./messages.js";
import { setMode } from "./stage.js";
import { current, isEditable, nextToReview, open, resetTilt, setLook, setTilt, store, sync } from "./store.js";

const editing = (action) => (...values) => {
  if (!isEditable()) return;
  setMode("before", false);
  return action(current(), ...values);
};

export const step = (by) => open(store.order[store.order.indexOf(store.currentId) + by]);
export const setAngle = editing((picture, name, value) => {
  const { pitch, roll } = { ...picture, [name]: value };
  setTilt(pitch, roll);
});
export const nudge = editing((picture, name, by) => setAngle(name, picture[name] + by));
export const keepAsShot = editing(() => setTilt(0, 0));
export const reset = editing(resetTilt);

const acceptAngles = editing(({ pitch, roll }) => setTilt(pitch, roll));

/** A file that can't be read is passed over, so that Enter alone gets through the list. */
export function accept() {
  if (!current() || current().status === "waiting") return;
  acceptAngles();
  const next = nextToReview();
  if (next) return open(next.id);
  sync();
  toast("review", "That was the last one", { lines: ["Choose Export all to write the pictures at full size."] });
}

export const changeLook = editing(({ look }, change) => {
  const changed = { seed: 0, strength: 1, ...look, ...change };
  setLook(changed.style ? changed : null);
});
export const vary = editing(({ look }) => look && changeLook({ seed: 1 + Math.floor(Math.random() * 9999) }));
export const nextStyle = editing(({ look }) => {
  const names = store.setup.styles.map(({ name }) => name);
  changeLook({ style: names[names.indexOf(look?.style) + 1] });
});

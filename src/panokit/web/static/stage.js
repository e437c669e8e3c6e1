// The middle of the page: the open picture, before or after, and dragging it level.

import { $, press, sentence } from "./dom.js";
import { apply, backwards, product, rotation, tiltOf, transposed } from "./rotations.js";
import { current, isEditable, nextToReview, setTilt, store, subscribe } from "./store.js";
import { QUICK_WIDTH, Textures } from "./textures.js";
import { Viewer } from "./viewer.js";

const REST = 200; // ms without a change, after which sharper and next pictures are fetched

const textures = new Textures(render);
const modes = { before: false, guides: true, pull: false, shift: false };
let viewer, fault, shown, wished, restTimer, isResting, grip;

/** Starting WebGL holds the page up, so that waits until there is something to show. */
function openViewer(bitmap) {
  try {
    viewer = new Viewer($("#sphere"), $("#guides"), bitmap);
    viewer.showsGuides = modes.guides;
    viewer.onFrame = () => sharpWidth() > wished.width && isResting && queueMicrotask(render);
  } catch (error) {
    fault = error.message;
  }
}

export const look = (...change) => viewer?.look(...change);

export function setMode(name, isOn = !modes[name]) {
  if (modes[name] === isOn) return;
  modes[name] = isOn;
  render();
  if (viewer) Object.assign(viewer, { showsGuides: modes.guides }).drawGuides();
}

function sharpWidth() {
  if (!viewer) return QUICK_WIDTH;
  const needed = 2 * Math.PI * viewer.focal * devicePixelRatio;
  return Math.min(viewer.maxWidth, needed > 6000 ? 8192 : needed > 2400 ? 4096 : QUICK_WIDTH);
}

/** A style is made from the levelled picture. Without one, the viewer turns the original. */
function viewOf({ pitch, roll, look }, width) {
  return look && !modes.before ? { width, pitch, roll, ...look } : { width };
}

function render() {
  const picture = current();
  press($("#before"), modes.before);
  press($("#after"), !modes.before);
  press($("#show-guides"), modes.guides);
  press($("#pull"), modes.pull);
  $("#pull-area").hidden = !(modes.pull || modes.shift || grip);
  $("#stage").classList.toggle("empty", !picture);
  if (!store.setup) return;
  if (!picture) return notice("No panoramas here yet", "Drop 360° pictures on this page, or choose Add pictures.");
  const at = store.order.indexOf(picture.id);
  $("#name").textContent = picture.name;
  $("#position").textContent = at < 0 ? "" : `${(at + 1).toLocaleString()} of ${store.order.length.toLocaleString()}`;
  $("#previous").disabled = at <= 0;
  $("#next").disabled = at === store.order.length - 1;
  const error = picture.error ?? fault ?? present(picture);
  if (error) $("#busy").hidden = true;
  notice(error && "This picture can't be shown", error, true);
}

/** Shows the best texture that is at hand, and asks for better ones. Returns an error, if any. */
function present(picture) {
  const plain = { width: QUICK_WIDTH }, quick = viewOf(picture, QUICK_WIDTH), sharp = viewOf(picture, sharpWidth());
  const subject = JSON.stringify([picture.id, picture.stamp, quick, store.problem]);
  if (subject !== wished?.subject) {
    textures.forgetErrors();
    isResting = false;
    clearTimeout(restTimer);
    restTimer = setTimeout(rest, REST);
  }
  wished = { subject, width: sharp.width };

  const isExact = (view) => JSON.stringify({ ...view, width: QUICK_WIDTH }) === JSON.stringify(quick);
  const exact = textures.best(picture, isExact);
  const isNudged = shown?.picture.id === picture.id && shown.view.style && quick.style && shown.bitmap.width;
  const texture = exact ?? (isNudged ? shown : textures.best(picture, (view) => !view.style));
  const isAllThereIs = exact && exact.bitmap.width < 0.85 * exact.view.width;
  const isIdle = isResting && !store.isStarting, next = isIdle && nextToReview();
  textures.wish([
    !texture && [picture, plain],
    !exact && (isResting || !isNudged) && picture.status !== "waiting" && [picture, quick],
    next && [next, plain],
    isIdle && !isAllThereIs && [picture, sharp],
    isIdle && [picture, plain], // for comparing
  ].filter(Boolean));

  $("#stage").classList.toggle("loading", !texture);
  $("#stage").ariaBusy = !exact;
  $("#busy").hidden = Boolean(exact) && picture.status !== "waiting";
  if (texture && !viewer) openViewer(texture.bitmap);
  if (fault) return fault;
  if (texture) {
    const levelled = rotation(0, texture.view.pitch ?? 0, texture.view.roll ?? 0);
    viewer.show(texture.bitmap, modes.before ? levelled : product(levelled, backwards(picture)));
    shown = texture;
  }
  return exact ? undefined : (textures.get(picture, plain)?.error ?? textures.get(picture, quick)?.error);
}

function rest() {
  isResting = true;
  render();
}

function notice(title, text, isFailure = false) {
  $("#notice").hidden = !title;
  $("#notice").classList.toggle("failed", isFailure);
  $("#notice h2").textContent = title ?? "";
  $("#notice p").textContent = sentence(text ?? "");
}

function pointOf(event) {
  const { left, top } = $("#stage").getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** Tips the sphere so that what was gripped follows the pointer up or down. What lies 90° aside stays. */
function pull(event) {
  const facing = rotation(grip.yaw, 0, 0), lift = viewer.bearing([grip.x, pointOf(event)[1]]).pitch - grip.pitch;
  const tipped = product(backwards(grip.picture), facing, rotation(0, -lift, 0), transposed(facing));
  const { pitch, roll } = tiltOf(apply(product(tipped, transposed(rotation(...grip.picture.rotate))), [0, 0, 1]));
  setTilt(pitch, roll);
}

$("#pull-area").onpointerdown = (event) => {
  if (!viewer || !isEditable()) return;
  const point = pointOf(event);
  grip = { picture: current(), x: point[0], ...viewer.bearing(point) };
  event.target.setPointerCapture(event.pointerId);
  setMode("before", false);
};
$("#pull-area").onpointermove = (event) => grip?.picture.id === store.currentId && pull(event);
$("#pull-area").onlostpointercapture = () => {
  grip = null;
  render();
};
$("#stage").onpointermove = $("#stage").onpointerleave = (event) => {
  const isHovering = event.type === "pointermove" && event.pointerType === "mouse" && !event.target.closest("button, .bar");
  if (viewer) Object.assign(viewer, { pointer: isHovering ? pointOf(event) : null }).drawGuides();
};
$("#before").onclick = () => setMode("before", true);
$("#after").onclick = () => setMode("before", false);
$("#show-guides").onclick = () => setMode("guides");
$("#pull").onclick = () => setMode("pull");
subscribe(render);

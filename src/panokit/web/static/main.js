// Starts the page, and keeps its header and address in step.

import "./gallery.js";
import "./keys.js";
import "./panel.js";
import "./uploads.js";
import { call } from "./api.js";
import { $ } from "./dom.js";
import { complain, dismiss } from "./messages.js";
import { current, isSaving, save, started, store, subscribe, sync } from "./store.js";

const LONGEST_START = 1500; // ms

let estimating = false, shownProblem = null;

function render() {
  const saved = $("#saved");
  saved.textContent = store.problem ? "Not saved" : isSaving() ? "Saving…" : "All changes saved";
  saved.classList.toggle("failed", Boolean(store.problem));
  if (store.problem !== shownProblem) {
    shownProblem = store.problem;
    if (shownProblem) complain("Changes can't be saved")(new Error(shownProblem));
    else dismiss("Changes can't be saved");
  }
  if (store.currentId && location.hash !== `#${store.currentId}`) history.replaceState(null, "", `#${store.currentId}`);
}

/** The open picture doesn't wait for its turn in the background. */
async function estimateOpenPicture() {
  if (estimating || store.isStarting || store.problem || current()?.status !== "waiting") return;
  estimating = true;
  await call("GET", `pictures/${store.currentId}`).catch(() => {});
  await sync();
  estimating = false;
}

subscribe(render);
subscribe(estimateOpenPicture);
addEventListener("focus", () => store.setup && sync(undefined, true));
addEventListener("beforeunload", (event) => isSaving() && store.problem && event.preventDefault());
document.addEventListener("visibilitychange", () => document.hidden && save().catch(() => {}));

try {
  store.currentId = location.hash.slice(1);
  store.setup = await call("GET", "setup");
  const name = store.setup.folder.split(/[/\\]/).at(-1);
  Object.assign($("#folder"), { textContent: name, title: store.setup.folder });
  $("#saved").title = store.setup.report;
  document.title = `${name} · panokit`;
  await sync();
  setTimeout(started, LONGEST_START);
} catch (error) {
  complain("The folder can't be opened")(error);
}

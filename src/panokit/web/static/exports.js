// Starting an export, and showing how it goes.

import { isEditable } from "./actions.js";
import { call } from "./api.js";
import { $, counted } from "./dom.js";
import { complain, confirmed, toast } from "./messages.js";
import { current, pictures, setTilt, store, subscribe, sync } from "./store.js";

let watched = null; // {download}, while the page follows an export

function start(json, download) {
  const begin = async () => {
    store.export = await call("POST", "export", { json });
    watched = { download };
  };
  return sync(begin).catch(complain("The export didn't start"));
}

export function exportOne() {
  if (!isEditable() || store.export.running) return;
  const { id, status, pitch, roll } = current();
  if (status === "unsure") setTilt(pitch, roll); // what is on the screen is what gets written
  start({ ids: [id] }, `api/pictures/${id}/export`);
}

async function exportAll() {
  const all = pictures(), count = (test) => all.filter(test).length;
  const [unsure, failed, waiting] = ["unsure", "failed", "waiting"].map((state) => count(({ status }) => status === state));
  const restricted = store.setup.styles.filter((style) => style.non_commercial && count(({ look }) => look?.style === style.name));
  const lines = [
    `They go to ${store.setup.output}, at full size and with their metadata. The originals stay as they are.`,
    unsure && `${counted(unsure, "unsure picture")} won't be levelled, unless you accept the angles first.`,
    waiting && `${counted(waiting)} will be estimated on the way, and levelled if that is sure.`,
    failed && `${counted(failed)} can't be read, and will be left out.`,
    ...restricted.map(({ name, terms }) => `${name} is non-commercial. ${terms}`),
  ];
  if (await confirmed(`Export ${counted(all.length - failed)}?`, lines, "Export")) start({});
}

function render() {
  if (!store.export) return;
  const { running, cancelled, total, written, unsure, failures, dropped, error } = store.export;
  if (running) {
    watched ??= {};
    const done = written + failures.length;
    const onCancel = () => call("DELETE", "export").then(() => sync(), complain("The export wasn't stopped"));
    const title = cancelled ? "Stopping…" : `Exporting ${Math.min(done + 1, total).toLocaleString()} of ${total.toLocaleString()}`;
    toast("export", title, { progress: Math.max(done / total, 0.03), onCancel });
  } else if (watched) {
    const lines = [
      error && `Stopped: ${error}`,
      written && `In ${store.setup.output}`,
      unsure && `${counted(unsure, "unsure picture")} not levelled`,
      dropped.length && `Couldn't keep: ${dropped.join(", ")}`,
      ...failures.map(({ name, text }) => `${name}: ${text}`),
    ];
    const title = `${cancelled ? "Stopped after" : "Exported"} ${counted(written)}${failures.length ? `, and ${failures.length} failed` : ""}`;
    toast("export", title, { lines, failed: Boolean(error || failures.length), download: written && watched.download });
    watched = null;
  }
}

$("#export-one").onclick = exportOne;
$("#export-all").onclick = exportAll;
subscribe(render);

// Starting an export, and showing how it goes.

import { call } from "./api.js";
import { $, counted } from "./dom.js";
import { complain, confirmed, toast } from "./messages.js";
import { current, isEditable, pictures, setTilt, store, subscribe, sync } from "./store.js";

const queued = new Set(); // ids that were asked for while another export ran
let watched = null; // {download, marks}, while the page follows an export
let isStarting = false;

async function start(ids) {
  const begin = async () => {
    store.export = await call("POST", "export", { json: { ids } });
    watched = { download: ids.length === 1 && `api/pictures/${ids[0]}/export` };
  };
  isStarting = true;
  await sync(begin).catch(complain("The export didn't start"));
  isStarting = false;
  render();
}

function stop() {
  queued.clear();
  store.export.cancelled = true;
  render();
  call("DELETE", "export").then(() => sync(), complain("The export wasn't stopped"));
}

export function exportOne() {
  if (!isEditable()) return;
  const { id, status, pitch, roll } = current();
  if (status === "unsure") setTilt(pitch, roll); // what is on the screen is what gets written
  queued.add(id);
  render();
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
    ...restricted.map(({ name, terms }) => `The style ${name}: ${terms}`),
  ];
  const ids = all.filter(({ status }) => status !== "failed").map(({ id }) => id);
  if (await confirmed(`Export ${counted(ids.length)}?`, lines, "Export")) start(ids);
}

/** From the pace of the last while, since pictures that are up to date take no time. */
function timeLeft(done, total) {
  const marks = (watched.marks ??= []);
  if (done !== marks.at(-1)?.done) marks.push({ done, at: performance.now() });
  if (marks.length < 4) return;
  const first = marks.at(-40) ?? marks[1], last = marks.at(-1);
  const minutes = Math.round(((total - done) * (last.at - first.at)) / (last.done - first.done) / 60000);
  return minutes > 0 && `About ${counted(minutes, "minute")} left`;
}

function showProgress({ cancelled, total, written, failures }) {
  const done = written + failures.length;
  const title = cancelled ? "Stopping…" : `Exporting ${Math.min(done + 1, total).toLocaleString()} of ${total.toLocaleString()}`;
  const lines = [timeLeft(done, total), queued.size && `${queued.size} more to follow`];
  toast("export", title, { lines, progress: Math.max(done / total, 0.03), onStop: stop });
}

function showResult({ total, written, unsure, failures, dropped, error }, download) {
  const again = "Export again to go on; finished pictures are kept.";
  if (!total) return toast("export", "The server was restarted", { lines: [again], failed: true });
  const wasCut = written + failures.length < total, failed = Boolean(error || failures.length);
  const title = wasCut ? `Stopped after ${written.toLocaleString()} of ${counted(total)}` : `Exported ${counted(written)}`;
  const lines = [
    error,
    written && `In ${store.setup.output}`,
    wasCut && again,
    unsure && `${counted(unsure, "unsure picture")} not levelled`,
    dropped.length && `Couldn't keep: ${dropped.join(", ")}`,
    ...failures.map(({ name, text }) => `${name}: ${text}`),
  ];
  const topic = failed && queued.size ? "earlier export" : "export"; // or the next one would hide the failure
  toast(topic, failures.length ? `${title}, and ${failures.length} failed` : title, { lines, failed, download: written && download });
}

function render() {
  if (!store.export) return;
  if (store.export.running) {
    watched ??= {};
    return showProgress(store.export);
  }
  if (watched) showResult(store.export, watched.download);
  watched = null;
  if (queued.size && !isStarting) {
    start([...queued]);
    queued.clear();
  }
}

$("#export-one").onclick = exportOne;
$("#export-all").onclick = exportAll;
subscribe(render);

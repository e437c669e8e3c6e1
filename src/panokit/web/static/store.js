// The pictures as the server has them, with the changes that are still on their way there.

import { Refusal, call } from "./api.js";
import { complain } from "./messages.js";

const SAVE_DELAY = 250; // ms, so that a drag is saved when it rests

export const store = {
  setup: null,
  export: null,
  problem: null, // why changes can't be saved
  order: [], // ids, the unsure ones first
  currentId: null,
  filter: "all",
  search: "",
  isStarting: true, // until the first thumbnails have come, work that can wait does
};

const known = new Map();
const ranks = new Map(); // only ever lowered, so that a picture keeps its place once it is accepted
const unsaved = { tilt: new Map(), look: new Map() };
const listeners = [];
let version, saveTimer, pollTimer;
let queue = Promise.resolve();

export const subscribe = (listener) => listeners.push(listener);
export const notify = () => listeners.forEach((listener) => listener());
export const isSaving = () => unsaved.tilt.size + unsaved.look.size > 0;
export const current = () => picture(store.currentId);
/** A picture without its estimate would be accepted as level, sight unseen. */
export const isEditable = () => ["ok", "unsure"].includes(current()?.status);
export const pictures = () => [...known.keys()].map(picture);

export function picture(id) {
  const saved = known.get(id), tilt = unsaved.tilt.get(id), look = unsaved.look.get(id);
  if (!saved || !(tilt || look)) return saved;
  return { ...saved, ...tilt, ...look, exported: false };
}

export function started() {
  if (!store.isStarting) return;
  store.isStarting = false;
  notify();
}

export function open(id) {
  if (!known.has(id)) return;
  store.currentId = id;
  store.isStarting = false;
  if (isSaving()) sync();
  notify();
}

export function show({ filter = store.filter, search = store.search }) {
  Object.assign(store, { filter, search, order: [] });
  arrange();
  if (!store.order.includes(store.currentId)) store.currentId = store.order[0] ?? store.currentId;
  notify();
}

export function setTilt(pitch, roll) {
  const rounded = (angle) => Math.round(angle * 1e4) / 1e4 + 0;
  const wrapped = Math.abs(roll) > 180 ? roll - 360 * Math.round(roll / 360) : roll;
  edit("tilt", { pitch: rounded(Math.max(-90, Math.min(90, pitch))), roll: rounded(wrapped), status: "ok", reviewed: true });
}

/** Shown at once, so that the next key starts from the estimate and not from what was taken back. */
export function resetTilt() {
  const { estimate } = current();
  const shown = estimate ? { pitch: estimate.pitch, roll: estimate.roll } : { status: "waiting" };
  edit("tilt", { ...shown, reviewed: false });
  sync();
}

export const setLook = (look) => edit("look", { look });

function edit(kind, value) {
  unsaved[kind].set(store.currentId, value);
  clearTimeout(saveTimer);
  saveTimer = setTimeout(sync, SAVE_DELAY);
  notify();
}

/** Saves, runs `action` and fetches what changed. One at a time, so that no old answer hides a new change. */
export function sync(action, rescan = false) {
  const done = queue.then(async () => {
    try {
      await save();
    } catch (error) {
      store.problem = error.message;
      if (action) throw error;
      return;
    }
    const result = await action?.();
    await refresh(rescan).catch((error) => (store.problem = error.message));
    return result;
  });
  queue = done.catch(() => {}).then(() => {
    clearTimeout(pollTimer);
    const isBusy = store.export?.running || [...known.values()].some((each) => each.status === "waiting");
    pollTimer = setTimeout(sync, document.hidden ? 10000 : isBusy ? 500 : 3000);
    notify();
  });
  return done;
}

export async function save() {
  const requests = {
    tilt: (id, { pitch, roll, reviewed }) =>
      call(reviewed ? "PUT" : "DELETE", `pictures/${id}/tilt`, { json: reviewed && { pitch, roll }, keepalive: true }),
    look: (id, json) => call("PUT", "look", { json: { ...json, ids: [id] }, keepalive: true }),
  };
  for (const kind in unsaved) {
    for (const [id, value] of [...unsaved[kind]]) {
      try {
        const answer = await requests[kind](id, value);
        if (known.has(id)) known.set(id, answer ?? { ...known.get(id), ...value });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error; // it is sent again when the server is back
        complain(`Not saved: ${known.get(id)?.name ?? "a picture"}`)(error);
      }
      if (unsaved[kind].get(id) === value) unsaved[kind].delete(id);
    }
  }
}

async function refresh(rescan) {
  const listing = await call("GET", version === undefined || rescan ? "pictures" : `pictures?since=${version}`);
  if (listing.whole) known.clear();
  for (const each of listing.pictures) known.set(each.id, each);
  version = listing.version;
  store.export = listing.export;
  store.problem = listing.problem;
  if (listing.whole || listing.pictures.length) arrange();
  if (!known.has(store.currentId)) store.currentId = store.order[0] ?? null;
}

function arrange() {
  const listed = new Set(store.order), search = store.search.toLowerCase();
  for (const { id, status } of known.values()) {
    ranks.set(id, Math.min(ranks.get(id) ?? 2, { unsure: 0, failed: 1 }[status] ?? 2));
  }
  store.order = [...known.values()]
    .filter(({ id, status }) => store.filter === "all" || status === store.filter || listed.has(id))
    .filter(({ name }) => name.toLowerCase().includes(search))
    .map(({ id }) => id)
    .sort((a, b) => ranks.get(a) - ranks.get(b));
}

/** The picture to review after the open one: any that is unsure, or else the next that nobody has seen to. */
export function nextToReview() {
  const at = store.order.indexOf(store.currentId);
  const others = [...store.order.slice(at + 1), ...store.order.slice(0, Math.max(at, 0))].map(picture);
  return others.find((each) => each.status === "unsure") ?? others.find((each) => !each.reviewed && each.status !== "failed");
}

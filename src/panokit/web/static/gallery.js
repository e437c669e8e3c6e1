// The list of thumbnails, and its filters and counts.

import { previewPath } from "./api.js";
import { $, degrees, fromTemplate, press, sentence, setBadge } from "./dom.js";
import { Scroller } from "./scroller.js";
import { open, picture, pictures, show, started, store, subscribe } from "./store.js";

const AT_ONCE = 3; // a browser has six connections, and the open picture mustn't wait for one
const WIDTH = devicePixelRatio > 1 ? 384 : 192;

const cards = new Map();
const scroller = new Scroller($("#gallery"), $("#cards"), drawCards);
let inView = [], loading = 0, revealed, hadProblem;

/** Empty cards come first, and may get the camera's own thumbnail, which the true one replaces later. */
function loadThumbnails() {
  const behind = inView.filter((card) => card.wanted && card.loaded !== card.wanted);
  const empty = behind.filter((card) => !card.loaded);
  for (const card of empty.length ? empty : behind) {
    if (loading < AT_ONCE && !card.isLoading) load(card);
  }
  if (!empty.length && cards.size) queueMicrotask(started);
}

function load(card) {
  const source = card.wanted, isFirst = !card.loaded;
  const image = Object.assign(new Image(), { src: isFirst ? `${source}&draft=true` : source, alt: "" });
  loading++;
  card.isLoading = true;
  image.onload = image.onerror = ({ type }) => {
    if (type === "load") $("img", card).replaceWith(image);
    const isDraft = isFirst && type === "load" && image.naturalWidth < WIDTH;
    Object.assign(card, { isLoading: false, loaded: isDraft ? image.src : source });
    loading--;
    loadThumbnails();
  };
}

function cardFor(id) {
  if (!cards.has(id)) cards.set(id, Object.assign(fromTemplate("#card"), { onclick: () => open(id) }));
  const card = cards.get(id), shown = picture(id);
  card.ariaCurrent = id === store.currentId;
  if (card.shown !== shown) fill(Object.assign(card, { shown }), shown);
  return card;
}

function fill(card, shown) {
  const { name, status, pitch, roll, look, error } = shown;
  const detail = { waiting: "Waiting", failed: "Failed" }[status] ?? `${degrees(pitch)}, ${degrees(roll)}`;
  card.title = [name, error].filter(Boolean).join("\n");
  $(".name bdi", card).textContent = name;
  $(".detail", card).textContent = [detail, !error && look?.style, shown.exported && "exported"].filter(Boolean).join(" · ");
  $(".fault span", card).textContent = sentence(error ?? "");
  setBadge($(".badge", card), shown);
  $(".badge", card).hidden = !shown.reviewed && status !== "unsure";
  const tilt = status === "ok" ? { pitch: pitch.toFixed(1), roll: roll.toFixed(1) } : {};
  card.wanted = error ? null : `api/${previewPath(shown, { width: WIDTH, ...tilt })}`;
}

function drawCards() {
  inView = scroller.draw(store.order.length, (index) => cardFor(store.order[index]));
  loadThumbnails();
}

function render() {
  if (hadProblem && !store.problem) for (const card of cards.values()) card.loaded = null; // the server is back
  hadProblem = Boolean(store.problem);
  drawCards();
  const subject = JSON.stringify([store.currentId, store.filter, store.search]);
  if (subject !== revealed) scroller.reveal(store.order.indexOf(store.currentId));
  revealed = subject;
  renderCounts();
}

function renderCounts() {
  const counts = { all: 0, waiting: 0, ok: 0, unsure: 0, failed: 0, reviewed: 0 };
  for (const { status, reviewed } of pictures()) {
    counts.all++;
    counts[status]++;
    counts.reviewed += reviewed;
  }
  for (const button of $("#filters").children) {
    press(button, button.value === store.filter);
    $("b", button).textContent = counts[button.value].toLocaleString();
  }
  const [value, max, verb] = counts.waiting
    ? [counts.all - counts.waiting, counts.all, "estimated"]
    : [counts.reviewed, counts.all - counts.failed, "accepted"];
  $("#tally").textContent = `${value.toLocaleString()} of ${max.toLocaleString()} ${verb}`;
  Object.assign($("#tally-bar"), { max: max || 1, value });
  $("#no-match").hidden = store.order.length > 0 || !counts.all;
  $("#export-all").disabled = counts.all === counts.failed || store.export?.running;
}

for (const button of $("#filters").children) button.onclick = () => show({ filter: button.value });
$("#search").oninput = ({ target }) => show({ search: target.value });
subscribe(render);

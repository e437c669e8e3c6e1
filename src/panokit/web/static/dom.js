// Small helpers. Names and messages reach the page only as textContent, never as markup.

export const $ = (selector, within = document) => within.querySelector(selector);
export const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);
export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const press = (button, isPressed) => button.setAttribute("aria-pressed", isPressed);
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (count, noun = "picture") => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const degrees = (angle) => `${(Number(angle.toFixed(1)) + 0).toFixed(1).replace("-", "−")}°`;

export function setBadge(badge, picture) {
  const state = picture.reviewed ? "accepted" : picture.status;
  badge.dataset.state = state;
  badge.textContent = { waiting: "Estimating", ok: "Automatic" }[state] ?? sentence(state);
}

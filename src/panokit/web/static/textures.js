// Fetches what the viewer shows. The server gets one request at a time, and the latest wish goes next.

import { previewPath, request } from "./api.js";

export const QUICK_WIDTH = 2048;
const KEPT = 5;

export class Textures {
  #loaded = new Map(); // by path, the latest last
  #wishes = [];
  #isFetching = false;

  constructor(onChange) {
    this.onChange = onChange;
  }

  /** {picture, view, bitmap} or {picture, view, error}, if it has come. */
  get(picture, view) {
    return this.#loaded.get(previewPath(picture, view));
  }

  /** The sharpest and latest of a picture's textures whose view passes `test`. */
  best(picture, test) {
    const own = ({ bitmap, picture: { id, stamp }, view }) => bitmap && id === picture.id && stamp === picture.stamp && test(view);
    return [...this.#loaded.values()].filter(own).sort((a, b) => a.view.width - b.view.width).at(-1);
  }

  /** Pairs of picture and view, the most urgent first. */
  wish(wishes) {
    this.#wishes = wishes;
    if (!this.#isFetching) this.#fetchNext();
  }

  forgetErrors() {
    for (const [path, { error }] of this.#loaded) if (error) this.#loaded.delete(path);
  }

  async #fetchNext() {
    const wish = this.#wishes.find((each) => !this.get(...each));
    this.#isFetching = Boolean(wish);
    if (!wish) return;
    const [picture, view] = wish, path = previewPath(picture, view);
    try {
      const bitmap = await createImageBitmap(await (await request("GET", path)).blob());
      this.#loaded.set(path, { picture, view, bitmap });
    } catch (error) {
      this.#loaded.set(path, { picture, view, error: error.message });
    }
    const wanted = new Set(this.#wishes.map((each) => previewPath(...each)));
    for (const [old, { bitmap }] of this.#loaded) {
      if (this.#loaded.size <= KEPT || wanted.has(old) || old === path) continue;
      this.#loaded.delete(old);
      bitmap?.close();
    }
    this.onChange();
    this.#fetchNext();
  }
}

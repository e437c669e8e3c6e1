// A grid of any number of equal cells, of which only those near the view are in the page.

const SPARE = 48; // cells on either side of the view
const MARGIN = 16; // pixels past a cell that is scrolled into view

export class Scroller {
  #count = 0;
  #shape; // {isStrip, perLine, step}: a column of rows on a desktop, and one sideways strip on a phone

  /** `onMove` is to call `draw` again. */
  constructor(frame, grid, onMove) {
    Object.assign(this, { frame, grid });
    frame.onscroll = onMove;
    new ResizeObserver(() => {
      this.#shape = undefined;
      onMove();
    }).observe(frame);
  }

  /** Puts `cellAt(index)` in its place for the indices near the view, and returns the cells that can be seen. */
  draw(count, cellAt) {
    this.#count = count;
    if (!count) return this.#place([], 0, 0);
    if (!this.#shape) this.#measure(cellAt);
    const { perLine } = this.#shape, spare = Math.ceil(SPARE / perLine) * perLine;
    const [start, end] = this.#seen(), first = Math.max(start - spare, 0), last = Math.min(end + spare, count);
    const cells = Array.from({ length: last - first }, (_, offset) => cellAt(first + offset));
    return this.#place(cells, this.#length(first), this.#length(count) - this.#length(last)).slice(start - first, end - first);
  }

  /** Scrolls the list alone: on a phone, scrollIntoView would move the page too. */
  reveal(index) {
    if (index < 0 || !this.#shape) return;
    const { isStrip, perLine, step } = this.#shape, [position, extent] = this.#view();
    const start = Math.floor(index / perLine) * step, wanted = Math.min(start, Math.max(position, start + step + MARGIN - extent));
    if (wanted !== position) this.frame[isStrip ? "scrollLeft" : "scrollTop"] = wanted;
  }

  #measure(cellAt) {
    if (!this.grid.children.length) this.grid.append(cellAt(0));
    const style = getComputedStyle(this.grid), { width, height } = this.grid.firstElementChild.getBoundingClientRect();
    this.#shape = style.gridAutoFlow === "column"
      ? { isStrip: true, perLine: 1, step: width + parseFloat(style.columnGap) }
      : { isStrip: false, perLine: style.gridTemplateColumns.split(" ").length, step: height + parseFloat(style.rowGap) };
  }

  #view() {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.frame;
    return this.#shape.isStrip ? [scrollLeft, clientWidth] : [scrollTop, clientHeight];
  }

  #length(cells) {
    return Math.ceil(cells / this.#shape.perLine) * this.#shape.step;
  }

  /** The indices from the first line in view to past the last. */
  #seen() {
    const { perLine, step } = this.#shape, [position, extent] = this.#view();
    const start = Math.max(Math.min(position, this.#length(this.#count) - extent), 0); // the list may just have shrunk
    return [Math.floor(start / step) * perLine, Math.ceil((start + extent) / step) * perLine];
  }

  /** Cells that stay aren't moved, which would take their focus. */
  #place(cells, before, after) {
    const kept = new Set(cells);
    this.grid.style.padding = this.#shape?.isStrip ? `0 ${after}px 0 ${before}px` : `${before}px 0 ${after}px`;
    for (const cell of [...this.grid.children]) if (!kept.has(cell)) cell.remove();
    let next = this.grid.firstElementChild;
    for (const cell of cells) {
      if (cell === next) next = next.nextElementSibling;
      else this.grid.insertBefore(cell, next);
    }
    return cells;
  }
}

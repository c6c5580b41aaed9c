// Engraved pages, with bars that can be found and shaded, and a cursor.
// Positions come from the SVG's own attributes, so a long score is never laid out all at once.

import { html, svg } from "./dom.js";

const NARROWEST = 240;
const WIDEST = 8000;
// In the engraver's units, of which a staff is 720 high.
const MARGIN = 260;
const STROKE = 45;
const SIGN = 380;
const HALF_A_HEAD = 110;

const numbersIn = (text) => text.match(/-?[\d.]+/g).map(Number);

function geometry(measure) {
  const staves = [...measure.querySelectorAll(":scope > .staff")].map((staff) => {
    const lines = [...staff.querySelectorAll(":scope > path")];
    const [left, top, right] = numbersIn(lines[0].getAttribute("d"));
    return { left, right, top, bottom: numbersIn(lines.at(-1).getAttribute("d"))[1] };
  });
  return { measure, staves, ...staves[0], bottom: staves.at(-1).bottom };
}

function box(kind, { left, right, top, bottom }, margin = MARGIN) {
  const [width, height] = [right - left, bottom - top + 2 * margin];
  return svg("rect", { class: `overlay ${kind}`, x: left, y: top - margin, width, height });
}

export class Sheet {
  #bars = [];
  #heads = [];
  #drawn = {};
  #sounding = [];

  constructor(element) {
    this.element = element;
  }

  /** The width to engrave at, for the music to be drawn at the style sheet's `--scale`. */
  get width() {
    const scale = getComputedStyle(this.element).getPropertyValue("--scale");
    return Math.min(Math.max(Math.round(this.element.clientWidth / scale), NARROWEST), WIDEST);
  }

  /** Show what a `view` route returned. */
  show(score) {
    const pages = score.pages.map(
      (page) => new DOMParser().parseFromString(page, "image/svg+xml").documentElement,
    );
    [this.score, this.#bars, this.#heads, this.#drawn, this.#sounding] = [score, [], [], {}, []];
    for (const page of pages) this.#index(page);
    this.element.replaceChildren(
      ...pages.map((page) => {
        const shape = `${page.getAttribute("width")} / ${page.getAttribute("height")}`;
        return html("div", { class: "page", style: `aspect-ratio: ${shape}` }, page);
      }),
    );
  }

  #index(page) {
    for (const node of page.querySelectorAll("[id^=bar-], [id^=note-]")) {
      const [kind, index] = node.id.split("-");
      node.removeAttribute("id"); // Another score on the page has the same ones.
      if (kind === "note") {
        (this.#heads[index] ??= []).push(node);
        continue;
      }
      const bar = (this.#bars[index] = geometry(node));
      Object.assign(node.dataset, { index, number: this.score.bars[index].number });
      node.prepend((bar.cover = box("cover", bar)));
    }
  }

  /** The bar at which a pointer event happened, if any. */
  barOf(event) {
    return this.score?.bars[event.target.closest(".measure")?.dataset.index];
  }

  /** Replace what is drawn of one kind. `draw` gives the shapes for one of the numbered bars. */
  #redraw(kind, numbers, draw) {
    for (const shape of this.#drawn[kind] ?? []) shape.remove();
    const wanted = new Set(numbers);
    const bars = this.#bars.filter((_, index) => wanted.has(this.score.bars[index].number));
    this.#drawn[kind] = bars.flatMap((bar) => {
      const shapes = draw(bar);
      bar.measure.prepend(...shapes);
      return shapes;
    });
  }

  /** Shade whole bars, or only some of their staves, counted from 1. */
  shade(kind, numbers, staves = []) {
    this.#redraw(kind, numbers, (bar) =>
      (staves.length ? bar.staves.filter((_, index) => staves.includes(index + 1)) : [bar]).map(
        (area) => box(kind, area),
      ),
    );
  }

  underline(kind, numbers) {
    this.#redraw(kind, numbers, (bar) => {
      const level = bar.bottom + MARGIN + STROKE;
      return [box(kind, { ...bar, top: level, bottom: level }, STROKE / 2)];
    });
  }

  padlock(numbers) {
    this.#redraw("locked-sign", numbers, ({ left, right, bottom }) => [
      svg("use", {
        class: "locked-sign",
        href: "#icon-lock",
        x: (left + right - SIGN) / 2,
        y: bottom + MARGIN,
        width: SIGN,
        height: SIGN,
      }),
    ]);
  }

  reveal(number) {
    const index = this.score.bars.findIndex((bar) => bar.number === number);
    this.#bars[index]?.cover.scrollIntoView({ block: "nearest" });
  }

  /** Put the cursor at a time, or take it away with null. */
  point(seconds) {
    const { bars, notes } = this.score;
    const index = seconds === null ? -1 : bars.findLastIndex(({ start }) => start <= seconds);
    const bar = this.#bars[index];
    const heads = !bar
      ? []
      : notes.flatMap(
          ([start, end], note) => (start <= seconds && seconds < end && this.#heads[note]) || [],
        );
    for (const head of this.#sounding) if (!heads.includes(head)) head.classList.remove("sounding");
    for (const head of heads) head.classList.add("sounding");
    this.#sounding = heads;
    const latest = notes.findLastIndex(([start]) => start <= seconds);
    this.#placeCursor(bar, notes[latest]?.[0] >= bars[index]?.start && this.#heads[latest]?.[0]);
  }

  #placeCursor(bar, head) {
    const moved = head && head.querySelector(".notehead use")?.getAttribute("transform");
    const x = moved ? numbersIn(moved)[0] + HALF_A_HEAD : bar?.left + HALF_A_HEAD;
    const [old] = this.#drawn.playhead ?? [];
    if (bar && old?.parentNode === bar.measure && old.x.baseVal.value === x) return;
    old?.remove();
    this.#drawn.playhead = bar && [box("playhead", { ...bar, left: x, right: x + STROKE })];
    bar?.measure.prepend(...this.#drawn.playhead);
  }
}

// Sound, through Web Audio, whose loops have no gap. One player is heard at a time.

import { fetchFile } from "./activity.js";

/** Times in a score are rounded, so its cursor runs this far ahead. */
const LEAD_SECONDS = 0.001;

/** A piece longer than this starts from a short stretch, while the whole sound is made. */
const LONG_SECONDS = 75;
const STRETCH_SECONDS = 20;

const SAMPLE_RATE = 48000; // That of the server's sound, which then needs no resampling.

let context = null;
let heard = null;

const audio = () => (context ??= new AudioContext({ sampleRate: SAMPLE_RATE }));

// Browsers let sound start only from a gesture, and a piece arrives well after its click.
for (const gesture of ["click", "keydown"]) {
  addEventListener(
    gesture,
    () => {
      if (audio().state !== "running") context.resume();
    },
    { capture: true },
  );
}

async function fetchSound(url, control) {
  const file = await fetchFile("Preparing the sound", url, control);
  return audio().decodeAudioData(await file.arrayBuffer());
}

/** Plays the score on a sheet. `onchange` is called as it starts, moves and stops. */
export class Player {
  playing = false;
  #url = null;
  #hasStretches = false;
  #sound = null;
  #loading = null;
  #source = null;
  #offset = 0;
  #startedAt = 0;
  #loop = null;
  #frame = 0;

  constructor(sheet, onchange) {
    Object.assign(this, { sheet, onchange });
  }

  /** Change to another sound, which is fetched when it is first wanted. */
  load(url, { hasStretches = false } = {}) {
    if (url === this.#url) return;
    this.pause();
    this.#loading?.abort();
    [this.#url, this.#hasStretches, this.#sound, this.#offset] = [url, hasStretches, null, 0];
  }

  get seconds() {
    if (!this.#source) return this.#offset;
    const played = this.#offset + context.currentTime - this.#startedAt;
    const [start, end] = this.#loop ?? [0, Infinity];
    return played < end ? played : start + ((played - start) % (end - start));
  }

  /** Repeat [start, end] in seconds, or nothing with null. */
  loop(span) {
    if (String(span) === String(this.#loop)) return;
    const seconds = this.seconds;
    this.#loop = span;
    if (this.playing) this.play(seconds);
  }

  seek(seconds) {
    this.#offset = seconds;
    if (this.playing) this.play();
    else this.#report();
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  async play(seconds = this.#offset) {
    if (heard !== this) heard?.pause();
    this.#silence();
    const [start, end] = this.#loop ?? [0, this.sheet.score.bars.at(-1).end];
    [heard, this.playing] = [this, true];
    this.#offset = start <= seconds && seconds < end ? seconds : start;
    this.#report();
    const sound = (this.#sound ??= this.#fetch());
    try {
      const buffer = await sound;
      if (this.playing && this.#sound === sound && this.#source?.buffer !== buffer) {
        this.#start(buffer);
        this.#source.onended = () => {
          this.pause();
          this.seek(0);
        };
      }
    } catch (error) {
      if (this.#sound !== sound) return;
      this.#sound = null;
      this.pause();
      throw error;
    }
  }

  pause() {
    if (!this.playing) return;
    this.#offset = this.seconds;
    this.#silence();
    this.playing = false;
    this.#report();
  }

  async #fetch() {
    const [url, offset, { bars }] = [this.#url, this.#offset, this.sheet.score];
    const loading = (this.#loading = new AbortController());
    if (this.#hasStretches && !this.#loop && bars.at(-1).end > LONG_SECONDS) {
      const barAt = (seconds) => bars.findLastIndex(({ start }) => start <= seconds);
      const [begin, stop] = [barAt(offset), barAt(offset + STRETCH_SECONDS) + 1];
      const stretch = await fetchSound(`${url}?begin=${begin}&stop=${stop}`, loading);
      const unmoved = this.#url === url && this.#offset === offset && !this.#loop;
      if (this.playing && unmoved) this.#start(stretch, bars[begin].start);
    }
    return fetchSound(url, loading);
  }

  /** Go on from the present place with a sound that begins at some second of the piece. */
  #start(buffer, begins = 0) {
    this.#offset = this.seconds;
    this.#silence();
    const [loopStart, loopEnd] = this.#loop ?? [];
    this.#source = new AudioBufferSourceNode(context, {
      buffer,
      loop: !!this.#loop,
      loopStart,
      loopEnd,
    });
    this.#source.connect(context.destination);
    this.#source.start(0, this.#offset - begins);
    this.#startedAt = context.currentTime;
  }

  #silence() {
    if (!this.#source) return;
    this.#source.onended = null;
    this.#source.stop();
    this.#source = null;
  }

  #report() {
    cancelAnimationFrame(this.#frame);
    if (this.playing) this.#frame = requestAnimationFrame(() => this.#report());
    const seconds = this.seconds + LEAD_SECONDS;
    this.sheet.point(this.playing || this.#offset ? seconds : null);
    this.onchange(seconds);
  }
}

/** A player for a second score: a button starts and stops it, and a bar plays from there. */
export function sidePlayer(sheet, button) {
  const player = new Player(sheet, () => {
    const label = player.playing ? "Pause" : "Listen";
    if (button.textContent !== label) button.textContent = label;
  });
  button.addEventListener("click", () => player.toggle());
  sheet.element.addEventListener("click", (event) => {
    const bar = sheet.barOf(event);
    if (bar) player.play(bar.start);
  });
  return player;
}

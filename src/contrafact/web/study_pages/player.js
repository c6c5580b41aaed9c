// Plays a recording, once it has arrived whole. Only one sounds at a time, and none can be skipped.

import { button, element } from "./dom.js";

const HEARD_SHARE = 0.9;
let sounding = null;

export function silence() {
  sounding?.pause();
}

export class Player {
  heard = false;
  plays = 0;

  constructor(name, recording, onHeard = () => {}) {
    this.name = name;
    this.audio = new Audio();
    this.button = button("", () => this.toggle(), "play");
    this.bar = element("progress", { max: 1, value: 0, ariaHidden: "true" });
    this.state = element("span", { className: "hint" }, "Loading…");
    this.node = element("div", { className: "player" }, this.button,
      element("div", {}, element("div", {}, element("b", {}, name), this.state), this.bar));
    this.button.disabled = true;
    this.draw();
    this.audio.onplay = this.audio.onpause = this.audio.ontimeupdate = () => this.draw();
    this.audio.onerror = () => this.fail("This browser cannot play it. Try another.");
    this.audio.onended = () => this.finish(onHeard);
    recording.then((blob) => this.load(blob), (error) => this.fail(error.message));
  }

  load(blob) {
    this.audio.src = URL.createObjectURL(blob);
    this.button.disabled = false;
    this.state.textContent = "";
  }

  fail(message) {
    this.state.textContent = message;
  }

  toggle() {
    if (!this.audio.paused) return this.audio.pause();
    silence();
    sounding = this.audio;
    if (this.audio.ended || !this.audio.currentTime) this.plays += 1;
    this.audio.play().catch(() => this.draw());
  }

  finish(onHeard) {
    const { played, duration } = this.audio;
    let seconds = 0;
    for (let range = 0; range < played.length; range++) {
      seconds += played.end(range) - played.start(range);
    }
    // A lock screen's controls can jump to the end.
    if (this.heard || seconds < HEARD_SHARE * duration) return;
    this.heard = true;
    this.state.textContent = "✓ Heard";
    onHeard();
  }

  draw() {
    const { paused, currentTime, duration } = this.audio;
    this.button.setAttribute("aria-label", `${paused ? "Play" : "Pause"} ${this.name}`);
    this.button.classList.toggle("sounding", !paused);
    this.bar.value = currentTime / duration || 0;
  }

  release() {
    this.audio.pause();
    URL.revokeObjectURL(this.audio.src);
  }
}

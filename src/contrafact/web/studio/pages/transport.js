// The piece's own sheet and player, and the bar of controls under the score.

import { $, drawSections, isPressed, press } from "./dom.js";
import { Player } from "./player.js";
import { Sheet } from "./sheet.js";
import { on, state } from "./state.js";
import { minutes } from "./words.js";

/** After the user scrolls, the page leaves the score where it is for this long. */
const HANDS_OFF_MS = 4000;
const TICKS_A_SECOND = 5;

const slider = $("#timeline input");
let [shownBar, shownMoment, scrolledAt] = [null, null, -Infinity];

export const sheet = new Sheet($("#score"));
export const player = new Player(sheet, showPosition);

function showPosition(seconds) {
  const { bars } = sheet.score;
  const { number } = bars.findLast(({ start }) => start <= seconds);
  const moment = [player.playing, number, Math.floor(seconds * TICKS_A_SECOND), state.take?.number];
  if (String(moment) === shownMoment) return;
  const end = bars.at(-1).end;
  Object.assign(slider, { max: end, value: seconds });
  $("#clock").textContent = `Bar ${number} · ${minutes(Math.min(seconds, end))} / ${minutes(end)}`;
  $("#play").setAttribute("aria-label", player.playing ? "Pause" : "Play");
  $("#play use").setAttribute("href", player.playing ? "#icon-pause" : "#icon-play");
  const follows = player.playing && performance.now() - scrolledAt > HANDS_OFF_MS;
  if (follows && number !== shownBar) sheet.reveal(number);
  [shownBar, shownMoment] = [number, String(moment)];
}

/** The loop is the selection, if that is more than one bar, and otherwise the whole piece. */
function setLoop() {
  const { bars } = state.score;
  const chosen =
    state.bars.length > 1 ? bars.filter((bar) => state.bars.includes(bar.number)) : bars;
  player.loop(isPressed($("#loop")) ? [chosen[0].start, chosen.at(-1).end] : null);
}

/** When a printed bar begins, in seconds. */
export const startOf = (number) =>
  state.score.bars.find((bar) => bar.number === number)?.start ?? 0;

on("take", () => drawSections($("#timeline .sections"), state.score));
on("selection", setLoop);
$("#play").addEventListener("click", () => player.toggle());
$("#loop").addEventListener("click", () => {
  press($("#loop"));
  setLoop();
});
slider.addEventListener("input", () => player.seek(slider.valueAsNumber));
for (const gesture of ["wheel", "touchmove", "pointerdown"]) {
  $("#desk").addEventListener(gesture, () => (scrolledAt = performance.now()), { passive: true });
}

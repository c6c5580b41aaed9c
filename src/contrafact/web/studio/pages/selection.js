// Selecting and locking bars and parts: by pointer, by keyboard or by typing their numbers.

import { $, html, iconButton, isPressed, press } from "./dom.js";
import { barNumbers, emit, on, save, select, state, toggled } from "./state.js";
import { player, sheet, startOf } from "./transport.js";
import { namedBars, parseRanges, ranges } from "./words.js";

const field = $("#bars");
let [anchor, reached, dragging] = [null, null, false];

function selectOne(number) {
  anchor = reached = number;
  select({ bars: [number] });
}

function extendTo(number) {
  [anchor, reached] = [state.bars.length ? (anchor ?? state.bars[0]) : number, number];
  const [low, high] = [Math.min(anchor, number), Math.max(anchor, number)];
  select({ bars: barNumbers().filter((bar) => low <= bar && bar <= high) });
}

function onClick(event) {
  const bar = sheet.barOf(event);
  if (dragging === "moved") return;
  if (!bar) select({ bars: [] });
  else if (event.shiftKey) extendTo(bar.number);
  else if (event.ctrlKey || event.metaKey || isPressed($("#pick"))) {
    anchor = reached = bar.number;
    select({ bars: toggled(state.bars, bar.number) });
  } else {
    selectOne(bar.number);
    player.play(bar.start);
  }
}

function onDrag(event) {
  const number = sheet.barOf(event)?.number;
  if (!dragging || !event.buttons || !number || (dragging !== "moved" && number === dragging))
    return;
  if (dragging !== "moved") selectOne(dragging);
  dragging = "moved";
  if (number !== reached) extendTo(number);
}

function onKey(event) {
  const numbers = barNumbers();
  const at = state.bars.length ? numbers.indexOf(reached) : -1;
  const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: Infinity }[event.key];
  if (event.key === "Enter") player.play(startOf(Math.min(...state.bars)));
  if (to === undefined) return;
  event.preventDefault();
  const number = numbers[Math.min(Math.max(to, 0), numbers.length - 1)];
  if (event.shiftKey) extendTo(number);
  else selectOne(number);
  sheet.reveal(number);
}

function onTyping() {
  const numbers = barNumbers();
  const bars = parseRanges(field.value, numbers);
  select({ bars: bars ?? [] });
  field.setCustomValidity(bars ? "" : `Write bars like 5-8, 12. These run to ${numbers.at(-1)}.`);
}

function setLocks(changes) {
  const take = state.take;
  take.locks = { ...take.locks, ...changes };
  emit("selection");
  save(`takes/${take.number}/locks`, take.locks);
}

const allLocked = () => state.bars.every((bar) => state.take.locks.bars.includes(bar));

function toggleLock() {
  const others = state.take.locks.bars.filter((bar) => !state.bars.includes(bar));
  const locking = !allLocked();
  setLocks({ bars: locking ? [...others, ...state.bars] : others });
  if (locking) select({ bars: [] });
}

function listParts() {
  const { parts } = state.score;
  $("#parts").hidden = parts.length < 2;
  $("#parts").replaceChildren(
    ...parts.map(({ id, name }) =>
      html(
        "div",
        { class: "segments" },
        html("button", { click: () => select({ parts: toggled(state.parts, id) }) }, name),
        iconButton("lock", `Lock ${name}`, {
          click: () => setLocks({ parts: toggled(state.take.locks.parts, id) }),
        }),
      ),
    ),
  );
  sheet.underline("changed", state.take.changed);
}

function showSelection() {
  const { locks } = state.take;
  const partsOf = (ids) => state.score.parts.filter(({ id }) => ids.includes(id));
  const stavesOf = (ids) => partsOf(ids).map(({ staff }) => staff);
  const whole = (ids) => (ids.length ? barNumbers() : []);
  sheet.shade(
    "selected",
    state.bars.length ? state.bars : whole(state.parts),
    stavesOf(state.parts),
  );
  sheet.shade("locked", locks.bars);
  sheet.shade("locked part", whole(locks.parts), stavesOf(locks.parts));
  sheet.padlock(locks.bars);
  state.score.parts.forEach(({ id }, index) => {
    const [choose, lock] = $("#parts").children[index].children;
    press(choose, state.parts.includes(id));
    press(lock, locks.parts.includes(id));
  });
  if (document.activeElement !== field) field.value = ranges(state.bars);
  field.setCustomValidity("");
  $("#lock").disabled = !state.bars.length;
  press($("#lock"), state.bars.length > 0 && allLocked());
  const locked = partsOf(locks.parts).map(({ name }) => name);
  if (locks.bars.length) locked.unshift(namedBars(locks.bars));
  $("#locks").hidden = !locked.length;
  $("#locks span").textContent = `Locked: ${locked.join("; ")}.`;
}

on("take", listParts);
on("selection", showSelection);
sheet.element.addEventListener("pointerdown", (event) => {
  dragging = event.pointerType === "mouse" && sheet.barOf(event)?.number;
});
sheet.element.addEventListener("pointermove", onDrag);
sheet.element.addEventListener("click", onClick);
sheet.element.addEventListener("keydown", onKey);
field.addEventListener("input", onTyping);
$("#pick").addEventListener("click", () => press($("#pick")));
$("#lock").addEventListener("click", toggleLock);
$("#unlock").addEventListener("click", () => setLocks({ bars: [], parts: [] }));

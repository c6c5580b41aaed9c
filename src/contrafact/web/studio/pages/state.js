// What the parts of the page share, and the events by which they keep in step.

import { address, ask, get } from "./server.js";

const LONGEST_HISTORY = 500;

export const state = {
  studio: null, // The server's overview: styles, scores and takes. Event "studio".
  session: null, // The settings, and the history of undo. Event "visit".
  take: null, // The take on show, and...
  score: null, // ...its bars, parts and timing. Event "take".
  check: null, // Its findings, once they are known. Event "check".
  bars: [], // The selected bar numbers, and...
  parts: [], // ...part ids. Event "selection".
};

const listeners = {};

export function on(names, listener) {
  for (const name of names.split(" ")) (listeners[name] ??= []).push(listener);
}

export function emit(name, detail = {}) {
  for (const listener of listeners[name] ?? []) listener(detail);
}

export function select({ bars = state.bars, parts = state.parts }) {
  Object.assign(state, { bars, parts });
  emit("selection");
}

export const toggled = (list, item) =>
  list.includes(item) ? list.filter((other) => other !== item) : [...list, item];

export const barNumbers = () => [...new Set(state.score.bars.map(({ number }) => number))];

export async function refresh() {
  state.studio = await get("studio");
  state.session ??= state.studio.session;
  emit("studio");
}

let saving = Promise.resolve();

/** Resolves when all that was sent to `save` has arrived, or failed. */
export const saved = () => saving.catch(() => {});

/** Store something. Saves go one after another, so that the last one stands. */
export function save(path, body) {
  saving = saved().then(() => ask("PUT", address(path), body));
}

export const saveSession = () => save("session", state.session);

export const currentVisit = () => state.session.history[state.session.position];

/** Show a place in the history. With `play`, it is also heard. */
export function goTo(position, options) {
  state.session.position = position;
  emit("visit", options);
  saveSession();
}

/** Add a step to the history, in place of those that were undone. */
export function visit(take, alternatives = [], options = {}) {
  const { history, position } = state.session;
  state.session.history = [...history.slice(0, position + 1), { take, alternatives }].slice(
    -LONGEST_HISTORY,
  );
  goTo(state.session.history.length - 1, options);
}

/** Drop from the history the takes that no longer exist, and show where it then stands. */
export function resume() {
  const exists = new Set(state.studio.takes.map(({ number }) => number));
  const { history, position } = state.session;
  for (const step of history) step.alternatives = step.alternatives.filter((n) => exists.has(n));
  const before = history.slice(0, position + 1).filter(({ take }) => exists.has(take));
  state.session.history = history.filter(({ take }) => exists.has(take));
  if (!state.session.history.length && exists.size) visit(Math.max(...exists));
  else goTo(Math.min(Math.max(before.length - 1, 0), state.session.history.length - 1));
}

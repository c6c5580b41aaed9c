// Starts the page where it was left, and gives the keyboard its shortcuts.

import "./exporting.js";
import "./findings.js";
import "./selection.js";
import "./stage.js";
import "./takes.js";
import "./uploads.js";
import { tell } from "./activity.js";
import { $ } from "./dom.js";
import { makeTakes } from "./making.js";
import { restoreSettings } from "./settings.js";
import { refresh, resume, select, state } from "./state.js";

/** The button that each key presses. */
const SHORTCUTS = {
  " ": "#play",
  l: "#loop",
  c: "#compose",
  r: "#redo-bars",
  a: "#redo-three",
  k: "#lock",
};

function buttonFor({ key, target, ctrlKey, metaKey, shiftKey, altKey }) {
  const letter = key.toLowerCase();
  if (ctrlKey || metaKey) return { z: shiftKey ? "#redo" : "#undo", y: "#redo" }[letter];
  const pressesTarget = key === " " && target.matches("button, summary, [type=checkbox]");
  return !altKey && !pressesTarget && SHORTCUTS[letter];
}

function onKey(event) {
  const typing = event.target.matches("input:not([type=checkbox], [type=range]), select, textarea");
  if (typing || $("dialog[open]")) return;
  if (event.key === "Escape" && state.take) select({ bars: [], parts: [] });
  const button = buttonFor(event);
  if (!button || (!state.take && button !== "#compose")) return;
  event.preventDefault();
  if (!event.repeat) $(button).click();
}

async function start() {
  await refresh();
  const { jobs, problems } = state.studio;
  restoreSettings();
  resume();
  if (problems.length) tell(problems.join("\n"), "alert");
  const underWay = jobs.findLast(({ kind }) => kind === "compose" || kind === "rework");
  if (underWay) makeTakes(underWay, false);
  addEventListener("keydown", onKey);
}

start();

// Asking for new takes, one request at a time, and the buttons that rework the one on show.

import { clearMessages, follow } from "./activity.js";
import { $ } from "./dom.js";
import { address, ask } from "./server.js";
import { on, refresh, saved, state, visit } from "./state.js";
import { namedBars } from "./words.js";

const ALTERNATIVES = 3;
const TITLES = { compose: "Composing", rework: "Reworking" };

let busy = false;

/** Follow a job that makes takes, or the promise of one, and then show and play the first. */
export async function makeTakes(started, play = true) {
  busy = true;
  try {
    const job = await started;
    const { takes } = await follow(TITLES[job.kind], job);
    const before = job.kind === "rework" ? [Number(job.subject)] : [];
    visit(takes[0], takes.length > 1 ? [...before, ...takes] : [], { play });
  } finally {
    busy = false;
  }
  await refresh();
}

export function request(path, body) {
  if (busy) return;
  clearMessages();
  makeTakes(saved().then(() => ask("POST", address(path), body))); // Locks must arrive first.
}

function rework(body, field) {
  if (field && !field.reportValidity()) return;
  request(`takes/${state.take.number}/rework`, { style: $("#rework-style").value, ...body });
}

function redo(count) {
  rework(
    {
      redo: { bars: state.bars, parts: state.parts },
      redo_repeats: $("#repeats").checked && !$("#repeats").disabled,
      keep: $("#same-harmony").checked ? ["harmony"] : [],
      count,
    },
    $("#bars"),
  );
}

function nameRedo() {
  const { bars, parts } = state.take.locks;
  const rest = bars.length || parts.length ? "the rest" : "all";
  const what = state.bars.length ? namedBars(state.bars) : state.parts.length ? "the parts" : rest;
  $("#redo-bars").textContent = `Redo ${what}`;
  $("#repeats").disabled = !state.bars.length;
  $("#given-line").hidden = state.score.parts.length > 1;
}

on("selection", nameRedo);
$("#redo-bars").addEventListener("click", () => redo(1));
$("#redo-three").addEventListener("click", () => redo(ALTERNATIVES));
$("#bars").addEventListener("keydown", ({ key }) => key === "Enter" && redo(1));
$("#fill").addEventListener("click", () => rework({}));
$("#harmonise").addEventListener("click", () => {
  const given = (!$("#given-line").hidden && $("#given").value) || null;
  rework({ voices: $("#harmony-voices").valueAsNumber, given }, $("#harmony-voices"));
});
$("#continue").addEventListener("click", () =>
  rework({ extend: $("#more-bars").valueAsNumber }, $("#more-bars")),
);

// Where the selected bar came from, and what the check found.

import { $, entry, html } from "./dom.js";
import { previewBar } from "./preview.js";
import { barNumbers, on, select, state } from "./state.js";
import { player, sheet, startOf } from "./transport.js";
import { capitalised, counted, namedBars } from "./words.js";

const hint = (text) => html("p", { class: "hint" }, text);
const list = (entries) =>
  html("ul", { class: "listing" }, ...entries.map((e) => html("li", {}, e)));
const barsOf = ({ first_bar: first, last_bar: last }) =>
  barNumbers().filter((bar) => first <= bar && bar <= Math.max(last, 1));

function goToBars(bars) {
  select({ bars });
  sheet.reveal(bars[0]);
  player.play(startOf(bars[0]));
}

function sourceEntry({ layer, style, piece, source_bar: bar }) {
  const click = () => (piece ? previewBar(style, piece, bar) : goToBars([Math.max(bar, 1)]));
  const detail = `${capitalised(layer || "all parts")} · see and hear`;
  return entry(`${piece ?? "This piece"}, bar ${bar}`, detail, { click });
}

/** Show a passage that the check found. The template has a view of its own. */
function previewKnown({ piece, bar }) {
  if (piece === "the template") $("#views [value=patterns]").click();
  else previewBar(state.take.style, piece, bar);
}

function showSources() {
  const bar = state.bars.length ? Math.min(...state.bars) : null;
  const those = (taken) =>
    state.take.sources
      .filter((source) => source.bar === bar && source.taken === taken)
      .map(sourceEntry);
  const [taken, near] = [those(true), those(false)];
  const otherwise = !bar
    ? "Click a bar to see and hear where it came from."
    : state.take.given.includes(bar)
      ? "This bar is as you gave it."
      : "Nothing in this bar is traced to one place in the style.";
  $("#sources h2").textContent = bar ? `Where bar ${bar} came from` : "Sources";
  $("#sources > div").replaceChildren(
    ...[
      taken.length && list(taken),
      near.length && hint("Composed note by note. The closest passages in the style:"),
      near.length && list(near),
      !taken.length && !near.length && hint(otherwise),
    ].filter(Boolean),
  );
}

function copyingLines(copying) {
  if (!copying) return [hint("Copying is measured against a style, once the piece has one.")];
  const { copied, longest_quotation: longest, quotation_bound: bound } = copying;
  const verdict = copied.length
    ? html("p", { class: "bad" }, `${counted(copied.length, "passage")} too close to known music.`)
    : html(
        "p",
        { class: "good" },
        "No copying: it keeps within what the style's own pieces share.",
      );
  const passages = copied.map((found) =>
    entry(
      `${capitalised(namedBars(barsOf(found)))}, ${found.layer}`,
      `Like ${found.piece}, bar ${found.bar}`,
      { click: () => previewKnown(found) },
    ),
  );
  const quotation =
    longest?.piece &&
    hint(
      `Longest shared line: ${counted(longest.shared, "note")}, with ${longest.piece}. The limit is ${bound}.`,
    );
  return [verdict, passages.length && list(passages), quotation].filter(Boolean);
}

function faultLines(counterpoint) {
  if (!counterpoint)
    return [hint("Voice leading is checked only in music for independent voices.")];
  const { faults } = counterpoint;
  if (!faults.length) return [html("p", { class: "good" }, "No faults of voice leading.")];
  return [
    html("p", { class: "bad" }, `${counted(faults.length, "fault")} of voice leading.`),
    list(
      faults.map(({ kind, bar, beat, parts }) =>
        entry(
          capitalised(kind),
          `Bar ${bar}, beat ${beat}, ${parts.length > 1 ? "parts" : "part"} ${parts.join(" and ")}`,
          { click: () => goToBars([Math.max(bar, 1)]) },
        ),
      ),
    ),
  ];
}

function showCheck() {
  const { copying, counterpoint, information } = state.check ?? {};
  const count = (copying?.copied.length ?? 0) + (counterpoint?.faults.length ?? 0);
  const judged = copying || counterpoint;
  Object.assign($("#badge"), {
    textContent: judged ? count || "✓" : "",
    className: count ? "bad" : "good",
  });
  const unusual = information?.bars.filter((bar) => bar.unusual).map(({ bar }) => bar) ?? [];
  $("#findings > div").replaceChildren(
    ...(!state.check
      ? []
      : [
          ...copyingLines(copying),
          ...faultLines(counterpoint),
          ...(unusual.length ? [hint(`Unusual for the style: ${namedBars(unusual)}.`)] : []),
        ]),
  );
}

on("selection", showSources);
on("take check", showCheck);

// A look at some bars of a known piece: a template, or where a bar came from.

import { $ } from "./dom.js";
import { sidePlayer } from "./player.js";
import { address, get } from "./server.js";
import { Sheet } from "./sheet.js";
import { summary } from "./words.js";

const BARS_BEFORE = 1;
const BARS_SHOWN = 4;

const dialog = $("#preview");
const sheet = new Sheet($(".sheet", dialog));
const player = sidePlayer(sheet, $("#hear-preview"));

/** Show an excerpt. If `bar` is given, it is marked and the excerpt plays. */
export async function preview(excerpt, bar) {
  $("h2", dialog).textContent = bar ? `${excerpt.piece}, bar ${bar}` : excerpt.piece;
  $("p", dialog).hidden = true;
  sheet.element.replaceChildren();
  dialog.showModal();
  const score = await get("excerpt/view", { ...excerpt, width: sheet.width }).catch((error) => {
    dialog.close();
    throw error;
  });
  player.load(address("excerpt/file.wav", excerpt));
  sheet.show(score);
  sheet.shade("selected", [bar]);
  $("p span", dialog).textContent = [score.title, summary(score), ""]
    .join(" · ")
    .replace(/^ · /, "");
  $("p", dialog).hidden = false;
  if (bar && dialog.open) player.play(score.bars.find(({ number }) => number === bar)?.start);
}

/** Show and play one bar of a piece, among its neighbours. */
export function previewBar(collection, piece, bar) {
  const first = Math.max(bar - BARS_BEFORE, 1);
  const excerpt = { collection, piece, first_bar: first, numbering: 1, length: BARS_SHOWN };
  return preview(excerpt, Math.max(bar, 1));
}

dialog.addEventListener("close", () => player.pause());

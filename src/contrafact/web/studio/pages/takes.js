// The list of takes, undo and redo, and alternatives to compare.

import { $, entry, html, iconButton } from "./dom.js";
import { address, ask } from "./server.js";
import { currentVisit, goTo, on, refresh, resume, state, visit } from "./state.js";

const LISTED_AT_A_TIME = 30;

let listed = LISTED_AT_A_TIME;

async function remove(number) {
  if (!confirm(`Remove take ${number} for good?`)) return;
  await ask("DELETE", address(`takes/${number}`));
  await refresh();
  resume();
}

function listTakes() {
  const { takes } = state.studio;
  const rows = takes.slice(0, listed).map(({ number, title, action }) =>
    html(
      "li",
      {},
      entry(title, `Take ${number} · ${action}`, {
        "aria-current": number === currentVisit()?.take,
        click: () => number !== currentVisit()?.take && visit(number),
      }),
      iconButton("close", `Remove take ${number}`, {
        class: "icon remove",
        click: () => remove(number),
      }),
    ),
  );
  const more = html("button", { class: "link", click: listMore }, "Show older takes");
  $("#takes").hidden = !takes.length;
  replaceKeepingFocus(
    $("#takes ul"),
    takes.length > listed ? [...rows, html("li", {}, more)] : rows,
  );
}

function listMore() {
  listed += LISTED_AT_A_TIME;
  listTakes();
}

function replaceKeepingFocus(parent, children) {
  const buttons = () => [...parent.querySelectorAll("button")];
  const focused = buttons().indexOf(document.activeElement);
  parent.replaceChildren(...children);
  buttons()[focused]?.focus();
}

function compare(number) {
  currentVisit().take = number;
  goTo(state.session.position, { play: true });
}

function showHistory() {
  const { history, position } = state.session;
  $("#undo").disabled = position <= 0;
  $("#redo").disabled = position >= history.length - 1;
  const { take, alternatives = [] } = currentVisit() ?? {};
  const hasBefore = state.studio.takes.some(
    ({ number, parent }) => number === alternatives.at(-1) && parent === alternatives[0],
  );
  $("#alternatives").hidden = alternatives.length < 2;
  $("#alternatives .segments").replaceChildren(
    ...alternatives.map((number, index) =>
      html(
        "button",
        { "aria-pressed": number === take, click: () => compare(number) },
        hasBefore && !index ? "Before" : `Take ${number}`,
      ),
    ),
  );
}

on("studio visit", listTakes);
on("studio visit", showHistory);
$("#undo").addEventListener("click", () => goTo(state.session.position - 1));
$("#redo").addEventListener("click", () => goTo(state.session.position + 1));
$("#keep").addEventListener("click", () => {
  currentVisit().alternatives = [];
  goTo(state.session.position);
});

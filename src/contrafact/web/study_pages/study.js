// Takes a listener from consent to the completion code. The server says which page is next.

import { memory, newToken, request } from "./connection.js";
import { button, element, paragraphs } from "./dom.js";
import { describe } from "./pages.js";
import { Player, silence } from "./player.js";

const byId = (id) => document.getElementById(id);
const study = await request("GET", "study");
const kept = memory(`contrafact-study-${study.id}`);
const ask = (method, path, body) => request(method, path, kept.get("token"), body);
const examples = [];
let players = [];

function display(heading, ...content) {
  const title = element("h1", { tabIndex: -1 }, heading);
  byId("main").replaceChildren(title, ...content.filter(Boolean));
  title.focus();
  scrollTo(0, 0);
}

function show(view, message = "") {
  silence();
  players.splice(0).forEach((player) => player.release());
  Object.assign(byId("progress"), { hidden: !view.pages, max: view.pages ?? 1, value: view.page ?? 0 });
  byId("title").textContent = view.kind === "consent" ? "Listening study" : study.title;
  showExamples(view);
  showFooter(view);
  ({ consent: showConsent, done: showCode, withdrawn: showWithdrawn }[view.kind] ?? showPage)(view, message);
}

async function resume(message) {
  if (!kept.get("token")) return show({ kind: "consent" });
  try {
    show(await ask("GET", "page"), message);
  } catch {
    forget();
    show({ kind: "consent" });
  }
}

function forget() {
  kept.set({ token: null, draft: null });
}

function alertBox(message) {
  const box = element("p", { className: "alert" }, message);
  box.setAttribute("role", "alert");
  return box;
}

function showConsent() {
  const alert = alertBox("");
  const agree = element("label", { className: "agree" },
    element("input", { type: "checkbox", required: true }), "I have read this, and agree to take part.");
  const form = element("form", {}, agree, alert, element("button", { className: "primary" }, "Start"));
  form.onsubmit = (event) => {
    event.preventDefault();
    kept.set({ token: kept.get("token") ?? newToken() });
    ask("PUT", "listener").then(show, (error) => (alert.textContent = error.message));
  };
  display(study.title, ...paragraphs(study.consent), form);
}

function showCode(view) {
  display("Thank you", element("p", {}, "All your answers are saved. Your completion code is"),
    element("p", { className: "code" }, view.code));
}

function showWithdrawn() {
  display("You have withdrawn", element("p", {}, "Your answers are deleted. You can close this page."));
}

function showPage(view, message) {
  const page = describe(study, view);
  const shown = performance.now();
  let heard = shown;
  const alert = alertBox(message);
  const wait = element("p", { className: "hint", hidden: !view.clips }, "Listen to the end to go on.");
  const fields = element("fieldset", { className: "questions", disabled: view.clips > 0 },
    ...page.fields, alert, element("button", { className: "primary" }, page.action));
  const form = element("form", { autocomplete: "off" }, fields);
  const unlock = () => {
    if (!players.every((player) => player.heard)) return;
    heard = performance.now();
    fields.disabled = false;
    wait.textContent = page.fields.length ? "You can listen again while you answer." : "";
  };
  players = Array.from({ length: view.clips }, (_, slot) =>
    new Player(page.clipName(slot), ask("GET", `pages/${view.page}/audio/${slot}`), unlock));
  const values = () => Object.fromEntries(new FormData(form));
  form.oninput = () => kept.set({ draft: { page: view.page, values: values() } });
  form.onsubmit = async (event) => {
    event.preventDefault();
    const since = (start) => Math.round(performance.now() - start) / 1000;
    const plays = players.reduce((sum, player) => sum + player.plays, 0);
    const answer = page.read(values(), { plays, deciding_seconds: since(heard) });
    fields.disabled = true;
    try {
      const next = await ask("PUT", `pages/${view.page}/answer`, { ...answer, seconds: since(shown) });
      kept.set({ draft: null });
      show(next);
    } catch (error) {
      if ([401, 409].includes(error.status)) return resume(error.message);
      alert.textContent = error.message;
      fields.disabled = false;
    }
  };
  restore(form, view);
  display(page.heading, ...page.text, ...players.map((player) => player.node), wait, form);
}

/** Fill in what was typed before a reload, and background answers that the study's link gives. */
function restore(form, view) {
  const linked = view.kind === "background" ? new URLSearchParams(location.search) : [];
  const draft = kept.get("draft");
  const typed = draft?.page === view.page ? Object.entries(draft.values) : [];
  for (const [name, value] of [...linked, ...typed]) {
    const field = form.elements.namedItem(name);
    if (field) field.value = value;
  }
}

function showExamples(view) {
  const count = view.kind === "examples" ? 0 : (view.examples ?? 0);
  examples.splice(count).forEach((player) => player.release());
  for (let slot = examples.length; slot < count; slot++) {
    examples.push(new Player(`Example ${slot + 1}`, ask("GET", `examples/${slot}`)));
  }
  byId("examples").hidden = !count;
  byId("examples").replaceChildren(element("h2", {}, `Examples: ${study.genre}`),
    ...examples.map((player) => player.node));
}

function showFooter(view) {
  const withdraw = async () => {
    if (!confirm("Delete all your answers and leave the study?")) return;
    await ask("DELETE", "listener");
    forget();
    show({ kind: "withdrawn" });
  };
  const handOver = () => {
    if (!confirm("Start afresh for another person? The answers so far stay saved.")) return;
    forget();
    show({ kind: "consent" });
  };
  const elsewhere = element("details", {}, element("summary", {}, "Continue later"),
    element("p", {}, "Come back in this browser, or open your private link in any other:"),
    element("p", { className: "link" }, `${location.href}#${kept.get("token")}`));
  const parts = [
    study.contact && element("p", {}, `Questions about the study: ${study.contact}`),
    view.pages && elsewhere,
    kept.get("token") && button("Withdraw", withdraw, "quiet"),
    view.kind !== "consent" && button("Next person on this device", handOver, "quiet"),
  ];
  byId("footer").replaceChildren(...parts.filter(Boolean));
}

function arrive() {
  if (/^#[0-9a-f]{32}$/.test(location.hash)) kept.set({ token: location.hash.slice(1), draft: null });
  history.replaceState(null, "", location.pathname + location.search);
  resume();
}

document.title = study.title;
addEventListener("hashchange", arrive);
arrive();

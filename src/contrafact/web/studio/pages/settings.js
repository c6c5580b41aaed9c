// The settings of a new piece. The chosen style is learned as soon as it is chosen.

import { cancelJob, clearError, follow } from "./activity.js";
import { $, drawSections, html } from "./dom.js";
import { request } from "./making.js";
import { preview } from "./preview.js";
import { address, ask, get } from "./server.js";
import { on, saveSession, state } from "./state.js";
import { counted, prettyKey, summary } from "./words.js";

const KEYS = [
  ..."C Db D Eb E F F# G Ab A Bb B".split(" ").map((tonic) => `${tonic} major`),
  ..."C C# D Eb E F F# G G# A Bb B".split(" ").map((tonic) => `${tonic} minor`),
  "D dorian",
  "G dorian",
  "E phrygian",
  "F lydian",
  "G mixolydian",
];

const form = $("#settings");
// Not `form.elements`, where a field called "length" is hidden by the property of that name.
const field = (name) => $(`[name=${name}]`, form);
const numberIn = (name) => (field(name).value === "" ? null : Number(field(name).value));
const template = () => JSON.parse(field("template").value || "null");
const excerpt = () => ({
  first_bar: numberIn("first_bar") ?? 1,
  numbering: field("numbering").disabled ? null : numberIn("numbering"),
  length: numberIn("length"),
});

let [learned, learning] = [null, null];

/** Change settings as the user would. */
export function choose(settings) {
  Object.assign(state.session.settings, settings);
  saveSession();
  listChoices();
  if (learned?.id !== field("style").value) learnStyle();
  showTemplate();
}

function group(label, options) {
  return options.length ? [html("optgroup", { label }, ...options)] : [];
}

function setOptions(select, options, wanted, otherwise) {
  select.replaceChildren(...options);
  select.value = wanted ?? "";
  if (select.selectedIndex < 0) select.value = otherwise;
}

function styleOptions() {
  const option = ({ id, name, offline }) => new Option(offline ? name : `${name} (download)`, id);
  const of = (own) => state.studio.styles.filter((style) => style.own === own).map(option);
  return [...group("Yours", of(true)), ...group("Built in", of(false))];
}

function listChoices() {
  const { scores, default_style: usual } = state.studio;
  const { settings } = state.session;
  setOptions(field("style"), styleOptions(), settings.style, usual);
  const option = (collection, piece, text) =>
    new Option(text, JSON.stringify({ collection, piece }));
  const own = scores.flatMap(({ id, pieces }) => pieces.map((name) => option(id, name, name)));
  const pieces = learned?.id === field("style").value ? learned.pieces : [];
  const theirs = pieces.map(({ name, metre, bars }) =>
    option(learned.id, name, `${name} (${metre}, ${counted(bars, "bar")})`),
  );
  const options = [
    new Option("Any piece of the style", ""),
    ...group("Yours", own),
    ...group("From the style", theirs),
  ];
  // A remembered template holds while its style is still being learned.
  const kept = JSON.parse(settings.template || "null");
  if (!pieces.length && kept?.collection === field("style").value) {
    options.push(option(kept.collection, kept.piece, kept.piece));
  }
  setOptions(field("template"), options, settings.template, "");
  const chosen = template();
  const piece = chosen?.collection === learned?.id && pieces.find((p) => p.name === chosen.piece);
  $("#numbering").hidden = field("numbering").disabled = !(piece?.numberings > 1);
  listReworkStyles($("#rework-style").value);
}

function listReworkStyles(wanted) {
  setOptions($("#rework-style"), styleOptions(), wanted, field("style").value);
}

async function learnStyle() {
  const style = state.studio.styles.find(({ id }) => id === field("style").value);
  if (learning?.id === style.id) return;
  learning?.job.then(cancelJob);
  const mine = (learning = { id: style.id, job: ask("POST", address(`shelf/${style.id}/learn`)) });
  learned = null;
  showStyle(style);
  try {
    const result = await follow(`Learning ${style.name}`, await mine.job);
    if (learning !== mine) return;
    learned = result;
    showStyle(style);
    listChoices();
  } finally {
    if (learning === mine) learning = null;
  }
}

function showStyle({ description, credit }) {
  const size = learned ? ` Learned from ${counted(learned.pieces.length, "piece")}.` : "";
  Object.assign($("#style-about"), { textContent: `${description}.${size}`, title: credit });
  const skipped = learned?.skipped ?? [];
  $("#skipped").hidden = !skipped.length;
  $("#skipped summary").textContent = `${counted(skipped.length, "file")} could not be read`;
  $("#skipped ul").replaceChildren(...skipped.map((text) => html("li", {}, text)));
}

async function showTemplate() {
  const asked = () => template() && { ...template(), ...excerpt() };
  const query = asked();
  if (!query) $("#template-form").hidden = true;
  field("first_bar").disabled = !query;
  if (!query || !field("length").validity.valid || !field("first_bar").validity.valid) return;
  const score = await get("excerpt", query);
  if (JSON.stringify(query) !== JSON.stringify(asked())) return;
  drawSections($("#template-form .sections"), score);
  $("#template-form p span").textContent = summary(score);
  $("#template-form").hidden = false;
}

function compose(event) {
  event.preventDefault();
  if (!form.checkValidity()) {
    toggleSettings(($("#more").open = true));
    form.reportValidity();
    return;
  }
  toggleSettings(false);
  if (!learned) learnStyle(); // It was cancelled, and the list of templates is still wanted.
  const text = (name) => field(name).value.trim() || null;
  const adventure = field("adventure");
  request("compose", {
    template: template(),
    ...excerpt(),
    ...Object.fromEntries(["style", "key", "method", "form"].map((name) => [name, text(name)])),
    ...Object.fromEntries(
      ["tempo", "voices", "seed", "count"].map((name) => [name, numberIn(name)]),
    ),
    adventure: adventure.value === adventure.defaultValue ? null : adventure.valueAsNumber,
    keep: ["harmony", "rhythm"].filter((name) => field(name).checked),
    loop: field("loop").checked,
  });
}

function toggleSettings(open = $("#toggle-settings").getAttribute("aria-expanded") === "false") {
  $("#toggle-settings").setAttribute("aria-expanded", open);
}

/** Fill in the form as it was left. */
export function restoreSettings() {
  field("key").append(...KEYS.map((key) => new Option(prettyKey(key), key)));
  field("method").append(...state.studio.methods.map((name) => new Option(name)));
  for (const input of form.querySelectorAll("[name]")) {
    const value = state.session.settings[input.name];
    if (input.type === "checkbox") input.checked = !!value;
    else if (value !== undefined) input.value = value;
    const usual = input.type === "checkbox" ? "" : (input.defaultValue ?? input.options[0]?.value);
    if (value && value !== usual && input.closest("#more")) $("#more").open = true;
  }
  choose({});
}

let lastTake = null;
on("take", () => {
  if (state.take.number !== lastTake) listReworkStyles(state.take.style);
  lastTake = state.take.number;
});
form.addEventListener("submit", compose);
form.addEventListener("change", ({ target }) => {
  clearError();
  choose({ [target.name]: target.type === "checkbox" && !target.checked ? "" : target.value });
  if (target.name === "style" && !state.take?.style) listReworkStyles(target.value);
});
$("#toggle-settings").addEventListener("click", () => toggleSettings());
$("main").addEventListener("pointerdown", () => toggleSettings(false));
$("#see-template").addEventListener("click", () => preview({ ...template(), ...excerpt() }));

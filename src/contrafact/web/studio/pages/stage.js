// The middle of the page: the take on show, plain, beside its template or with its findings.

import { runJob } from "./activity.js";
import { $, html, press } from "./dom.js";
import { sidePlayer } from "./player.js";
import { address, get } from "./server.js";
import { Sheet } from "./sheet.js";
import { barNumbers, currentVisit, emit, on, saved, select, state } from "./state.js";
import { player, sheet, startOf } from "./transport.js";
import { plainWords, summary } from "./words.js";

const RESIZE_PAUSE_MS = 200;
const RESIZE_SLACK_PIXELS = 40;
const PLACES_LISTED = 6;

const templateSheet = new Sheet($("#template-paper .sheet"));
const templatePlayer = sidePlayer(templateSheet, $("#hear-template"));
let [view, turn, engravedAt, resizing] = ["score", 0, 0, 0];
let checking = { number: null, findings: null };

/** A take's findings, asked for once. */
function findingsOf(number) {
  if (checking.number !== number) {
    const findings = runJob("Checking", address(`takes/${number}/check`));
    findings.catch(() => (checking = {}));
    checking = { number, findings };
  }
  return checking.findings;
}

async function showFindings(number) {
  const findings = await findingsOf(number);
  if (state.take?.number !== number) return;
  state.check = findings;
  emit("check");
}

function arrange(take) {
  $("#welcome").hidden = !!take;
  $("#stage").hidden = $("#inspector").hidden = $("#export").disabled = !take;
  $("#legend").hidden = view !== "patterns";
  $("#findings").hidden = view !== "check";
  $("#template-paper").hidden = view !== "patterns" || !take?.template;
  if ($("#template-paper").hidden) templatePlayer.pause();
  document.body.classList.toggle("comparing", view === "patterns");
  for (const button of $("#views").children) press(button, button.value === view);
}

/** Show the current visit: as a plain score, if its patterns or its check cannot be had. */
async function draw(options) {
  try {
    await drawView(options);
  } catch (error) {
    if (view !== "score") {
      view = "score";
      await drawView(options);
    }
    throw error;
  }
}

/** A later call overtakes an earlier one. */
async function drawView({ play = false } = {}) {
  const [number, mine] = [currentVisit()?.take, ++turn];
  if (!number) return clear();
  await saved();
  const take = await get(`takes/${number}`);
  if (mine !== turn) return;
  arrange(take);
  const marks = view === "score" ? null : view;
  if (view === "check") await findingsOf(number);
  engravedAt = sheet.width;
  const [score, patterns] = await Promise.all([
    get(`takes/${number}/view`, { width: engravedAt, marks }),
    view === "patterns" && fetchPatterns(take),
  ]);
  if (mine !== turn) return;
  if (patterns) showPatterns(take, ...patterns);
  showTake(take, score, play);
}

function clear() {
  player.pause();
  Object.assign(state, { take: null, score: null, check: null });
  arrange(null);
}

function showTake(take, score, play) {
  const old = state.take;
  const fresh = old?.number !== take.number;
  const related = !!old && family(old).some((number) => family(take).includes(number));
  const [wasPlaying, seconds] = [player.playing, player.seconds];
  player.load(address(`takes/${take.number}/file.wav`), { hasStretches: true });
  Object.assign(state, { take, score, check: fresh ? null : state.check });
  sheet.show(score);
  showHeading(take, score);
  emit("take");
  const [known, parts] = [barNumbers(), score.parts.map(({ id }) => id)];
  select({
    bars: state.bars.filter((bar) => related && known.includes(bar)),
    parts: state.parts.filter((id) => related && parts.includes(id)),
  });
  if (!related) $("#desk").scrollTop = 0;
  if (!player.playing) player.seek(related ? seconds : 0);
  if (play) $("#score").focus({ preventScroll: true });
  const from = play ? startOf(take.changed[0] ?? state.bars[0]) : seconds;
  const sounding = (play || (fresh && related && wasPlaying)) && player.play(from);
  if (!state.check) Promise.resolve(sounding).finally(() => showFindings(take.number));
}

const family = ({ number, parent }) => [number, parent ?? number];

function showHeading(take, score) {
  document.title = `${take.title}, take ${take.number} · contrafact studio`;
  $("#paper").dataset.take = take.number;
  $("#paper h1").textContent = take.title;
  $("#credits").textContent = [
    `Take ${take.number}`,
    summary(score),
    take.template && `form of ${take.template}`,
    take.method && `${take.method}, seed ${take.seed}`,
  ]
    .filter(Boolean)
    .join(" · ");
  $("#notices").replaceChildren(...take.notices.map((text) => html("li", {}, plainWords(text))));
}

function fetchPatterns({ number, template }) {
  const query = { width: templateSheet.width, marks: "patterns" };
  return Promise.all([
    get(`takes/${number}/patterns`),
    template && get(`takes/${number}/template/view`, query),
  ]);
}

function showPatterns(take, ideas, template) {
  const listed = (places) =>
    `bars ${places
      .slice(0, PLACES_LISTED)
      .join(", ")
      .replace(/bars? /g, "")}` + (places.length > PLACES_LISTED ? "…" : "");
  const items = ideas.map(({ label, colour, template: there, piece: here }) =>
    html(
      "li",
      {},
      html("b", { style: `background: ${colour}` }, label),
      here.length ? listed(here) : listed(there),
      html(
        "span",
        { class: "hint" },
        !template
          ? ""
          : !here.length
            ? " in the template only"
            : there.length
              ? " in both"
              : " in the piece only",
      ),
    ),
  );
  $("#legend").replaceChildren(...(items.length ? items : [html("li", {}, "Nothing repeats.")]));
  if (!template) return;
  templatePlayer.load(address(`takes/${take.number}/template/file.wav`));
  templateSheet.show(template);
  $("#template-paper h2").textContent = take.template;
  $("#template-paper p span").textContent = `The template · ${summary(template)} ·`;
}

on("visit", draw);
$("#views").addEventListener("click", ({ target }) => {
  view = target.closest("button")?.value ?? view;
  draw();
});
new ResizeObserver(() => {
  clearTimeout(resizing);
  resizing = setTimeout(() => {
    if (state.take && Math.abs(sheet.width - engravedAt) > RESIZE_SLACK_PIXELS) draw();
  }, RESIZE_PAUSE_MS);
}).observe($("#score"));

// The user's own files: picked or dropped, then learned from, used as a template or opened.

import { clearMessages, runJob, tell } from "./activity.js";
import { $, entry, html, iconButton } from "./dom.js";
import { Refusal, address, ask } from "./server.js";
import { choose } from "./settings.js";
import { on, refresh, state, visit } from "./state.js";
import { counted } from "./words.js";

const dialog = $("#upload");
let waiting = [];

const isScore = ({ name }) =>
  !name.startsWith(".") &&
  state.studio.upload.suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));

/** The files of a dropped file or folder. Within a folder, only scores count. */
async function filesOf(item, inFolder = false) {
  if (item.isFile) {
    return inFolder && !isScore(item) ? [] : [await new Promise((...ends) => item.file(...ends))];
  }
  const [reader, files] = [item.createReader(), []];
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length;) {
    for (const inner of batch) files.push(...(await filesOf(inner, true)));
  }
  return files;
}

async function offer(files, folderName) {
  const { suffixes, max_bytes: limit } = state.studio.upload;
  if (!files.length)
    throw new Refusal(`There are no scores there. Scores end in ${suffixes.join(" ")}.`);
  if (files.reduce((sum, { size }) => sum + size, 0) > limit) {
    throw new Refusal(
      `That is over the limit of ${limit / 2 ** 20} MB. Add fewer or smaller files.`,
    );
  }
  waiting = files;
  const single = files.length === 1;
  $("h2", dialog).textContent = single ? files[0].name : counted(files.length, "file");
  $("[name=name]", dialog).value =
    folderName ?? (single ? files[0].name.replace(/\.\w+$/, "") : "My style");
  for (const button of dialog.querySelectorAll(".choices button:not([value=style])")) {
    button.hidden = button.disabled = !single || /\.style$/i.test(files[0].name);
  }
  // Enter presses the first button, which must be one that is on offer.
  $(".choices", dialog).prepend($(single ? "[value=sketch]" : "[value=style]", dialog));
  dialog.returnValue = "";
  dialog.showModal();
}

async function open(collection, piece) {
  const { number } = await ask("POST", address("takes"), { collection, piece });
  visit(number);
  await refresh();
}

async function upload(purpose) {
  clearMessages();
  const body = new FormData();
  for (const file of waiting) body.append("files", file, file.name);
  const query = {
    kind: purpose === "style" ? "style" : "score",
    name: $("[name=name]", dialog).value,
    metre: $("[name=metre]", dialog).value.trim() || null,
  };
  const { id, pieces } = await runJob(`Adding ${query.name}`, address("shelf", query), body);
  await refresh();
  if (purpose === "style") return choose({ style: id });
  if (pieces.length > 1) tell(`The file holds ${pieces.length} pieces. The first is used.`);
  const place = JSON.stringify({ collection: id, piece: pieces[0] });
  choose(purpose === "template" ? { template: place } : {});
  if (purpose === "sketch") await open(id, pieces[0]);
}

async function remove({ id, name }) {
  if (!confirm(`Remove ${name} from the studio? Takes that were made with it stay.`)) return;
  await ask("DELETE", address(`shelf/${id}`));
  await refresh();
  choose({});
}

function listShelf() {
  const row = (item, detail, click) =>
    html(
      "li",
      {},
      entry(item.name, detail, { click }),
      iconButton("close", `Remove ${item.name}`, {
        class: "icon remove",
        click: () => remove(item),
      }),
    );
  const rows = [
    ...state.studio.styles
      .filter(({ own }) => own)
      .map((style) => row(style, "Style · compose in it", () => choose({ style: style.id }))),
    ...state.studio.scores.map((score) =>
      row(score, "Score · open it", () => open(score.id, score.pieces[0])),
    ),
  ];
  $("#shelf").hidden = !rows.length;
  $("#shelf ul").replaceChildren(...rows);
}

async function onDrop(event) {
  event.preventDefault();
  document.body.classList.remove("dropping");
  const { items, files } = event.dataTransfer;
  const dropped = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  const folder = dropped.find(({ isDirectory }) => isDirectory);
  if (folder)
    await offer((await Promise.all(dropped.map((item) => filesOf(item)))).flat(), folder.name);
  else if (files.length) await offer([...files]);
}

on("studio", listShelf);
dialog.addEventListener("close", () => dialog.returnValue && upload(dialog.returnValue));
$("#add-files").addEventListener("click", () => $("#file-picker").click());
$("#file-picker").addEventListener("change", ({ target }) => {
  if (target.files.length) offer([...target.files]);
  target.value = "";
});
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.toggle("dropping", event.dataTransfer.types.includes("Files"));
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", onDrop);

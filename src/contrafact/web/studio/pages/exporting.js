// Downloads, and the command that makes the same piece.

import { fetchFile } from "./activity.js";
import { $, html } from "./dom.js";
import { address } from "./server.js";
import { state } from "./state.js";

const SAVING_MS = 60_000;

async function download(suffix) {
  const { number } = state.take;
  $("#exporting").close();
  const file = await fetchFile(
    `Exporting take ${number}`,
    address(`takes/${number}/file.${suffix}`),
  );
  const href = URL.createObjectURL(file);
  html("a", { href, download: `take-${number}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}

async function copyCommand() {
  $("#command").select();
  $("#copy").textContent = await navigator.clipboard.writeText($("#command").value).then(
    () => "Copied",
    () => "It is selected: press Ctrl+C",
  );
}

$("#export").addEventListener("click", () => {
  $("#export-title").textContent = `Export take ${state.take.number}`;
  $("#command").value = state.take.command;
  $("#copy").textContent = "Copy the command";
  $("#exporting").showModal();
});
$("#copy").addEventListener("click", copyCommand);
for (const button of $("#formats").children) {
  button.addEventListener("click", () => download(button.value));
}

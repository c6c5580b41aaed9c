// Messages, and progress with a way to cancel.

import { $, html, iconButton } from "./dom.js";
import { Refusal, address, ask, get, respond } from "./server.js";
import { plainWords } from "./words.js";

const QUIET_MS = 300;
const POLL_SECONDS = 0.3;

export function tell(text, role = "status") {
  const close = iconButton("close", "Dismiss", { click: () => message.remove() });
  const message = html("div", { role }, html("p", {}, plainWords(text)), close);
  $(`#messages > [role=${role}]`)?.remove();
  $("#messages").append(message);
}

export const clearError = () => $("#messages > [role=alert]")?.remove();

export const clearMessages = () => $("#messages").replaceChildren();

// Any step may throw a refusal. What follows it is skipped, and the user is told why.
addEventListener("unhandledrejection", (event) => {
  const refused = event.reason instanceof Refusal;
  if (refused) tell(event.reason.message, "alert");
  if (refused || event.reason?.name === "AbortError") event.preventDefault();
  else tell("Something went wrong in the page. Reload it; your work is saved.", "alert");
});

/** A row that appears only if the work is not over at once. */
function progressRow(title, cancel) {
  const [words, bar] = [html("span", {}, `${title}…`), html("progress", { "aria-label": title })];
  const row = html("div", {}, words, bar, html("button", { click: cancel }, "Cancel"));
  const timer = setTimeout(() => $("#activity").append(row), QUIET_MS);
  return {
    show(stage) {
      words.textContent = stage ? `${title}: ${stage.label.toLowerCase()}` : `${title}…`;
      if (stage) Object.assign(bar, { max: stage.total, value: stage.done });
      else bar.removeAttribute("value");
    },
    remove() {
      clearTimeout(timer);
      row.remove();
    },
  };
}

export const cancelJob = (job) => ask("DELETE", address(`jobs/${job.id}`));

/** Follow a job to its end, and give its result. Cancelling it throws an AbortError. */
export async function follow(title, job) {
  const row = progressRow(title, () => cancelJob(job));
  try {
    while (job.state === "running") {
      row.show(job.progress.findLast(({ total }) => total > 1));
      job = await get(`jobs/${job.id}`, { wait: POLL_SECONDS });
    }
  } finally {
    row.remove();
  }
  if (job.state === "cancelled") throw new DOMException(title, "AbortError");
  if (job.state === "failed") throw new Refusal(job.error);
  if (job.notices.length) tell(job.notices.join("\n"));
  return job.result;
}

export async function runJob(title, url, body) {
  return follow(title, await ask("POST", url, body));
}

/** Fetch a file that takes a while to make. */
export async function fetchFile(title, url, control = new AbortController()) {
  const row = progressRow(title, () => control.abort());
  try {
    return await (await respond(url, { signal: control.signal })).blob();
  } finally {
    row.remove();
  }
}

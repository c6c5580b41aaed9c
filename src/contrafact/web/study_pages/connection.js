// Talking to the server. Every request may be sent twice, so it is repeated until it is answered.

const RETRY_MS = 1000;
const TIMEOUT_MS = 120000;

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function request(method, path, token, body) {
  const notice = document.getElementById("connection");
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  for (;;) {
    try {
      const signal = AbortSignal.timeout?.(TIMEOUT_MS);
      const reply = await fetch(`api/${path}`, { method, headers, signal, body: JSON.stringify(body) });
      if (reply.status < 500) {
        const json = reply.headers.get("Content-Type").includes("json");
        const content = await (json ? reply.json() : reply.blob());
        notice.hidden = true;
        if (!reply.ok) throw new Refusal(reply.status, content.error);
        return content;
      }
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    notice.hidden = false;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** What the browser keeps between visits. Where storage is blocked, it lasts for this visit. */
export function memory(key) {
  let kept = {};
  try {
    kept = JSON.parse(localStorage.getItem(key)) ?? {};
  } catch {}
  return {
    get: (name) => kept[name],
    set(changes) {
      kept = { ...kept, ...changes };
      try {
        localStorage.setItem(key, JSON.stringify(kept));
      } catch {}
    },
  };
}

export function newToken() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// Requests to the studio's server, as docs/http.md describes them.

const UNREACHABLE =
  "The studio is not answering. Start it again with “contrafact studio”, " +
  "then reload this page. Your work is saved.";

/** An error whose message is fit to show. */
export class Refusal extends Error {}

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return `api/${path}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

export async function respond(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Refusal(UNREACHABLE);
  });
  if (!response.ok) throw new Refusal((await response.json()).error);
  return response;
}

export async function ask(method, url, body) {
  const encoded =
    body === undefined || body instanceof FormData
      ? { body }
      : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await respond(url, { method, ...encoded });
  return response.status === 204 ? null : response.json();
}

export const get = (path, query) => ask("GET", address(path, query));

// Bar numbers and other facts as people write them.

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const prettyKey = (key) => key.replace(/^([A-G])b/, "$1♭").replace("#", "♯");

export function minutes(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

/** Such as "5-8, 12". */
export function ranges(numbers) {
  const runs = [];
  for (const number of [...numbers].sort((a, b) => a - b)) {
    if (runs.at(-1)?.[1] === number - 1) runs.at(-1)[1] = number;
    else runs.push([number, number]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(", ");
}

export const namedBars = (numbers) => `${numbers.length > 1 ? "bars" : "bar"} ${ranges(numbers)}`;

/** The `known` bars that a text such as "5-8, 12" names, or null if any of it names none. */
export function parseRanges(text, known) {
  const chosen = new Set();
  for (const word of text
    .replace(/\s*[-–]\s*/g, "-")
    .split(/[\s,;]+/)
    .filter(Boolean)) {
    const [, first, last = first] = word.match(/^(\d+)(?:-(\d+))?$/)?.map((n) => n && +n) ?? [];
    if (first > last || !known.includes(first) || !known.includes(last)) return null;
    for (const number of known) if (first <= number && number <= last) chosen.add(number);
  }
  return [...chosen];
}

export function summary({ key, metre, bar_count: bars }) {
  return [key && prettyKey(key), metre, counted(bars, "bar")].filter(Boolean).join(" · ");
}

const FIELDS = {
  "--bars": "Length",
  "--redo-bars": "Bars",
  "--redo-parts": "the parts",
  "--extend": "Continue",
  "--keep": "Keep the template's…",
  "--loop": "Lead the end back to the start",
};

/** A message with the command line's options replaced by what the page calls them. */
export function plainWords(message) {
  return message.replace(
    /(?<=^|[\s(])--[a-z-]+/g,
    (flag) => `“${FIELDS[flag] ?? capitalised(flag.slice(2).replaceAll("-", " "))}”`,
  );
}

// Building the page. Text always enters it as text, never as markup.

const SVG = "http://www.w3.org/2000/svg";

export const $ = (selector, within = document) => within.querySelector(selector);

function furnish(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

/** An element. An attribute whose value is a function listens for the event of that name. */
export function html(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS(SVG, tag), attributes, children);
}

export function iconButton(icon, label, attributes) {
  const picture = svg("svg", {}, svg("use", { href: `#icon-${icon}` }));
  return html(
    "button",
    { class: "icon", "aria-label": label, title: label, ...attributes },
    picture,
  );
}

/** A line of a list, with a second line in small print. */
export function entry(title, detail, attributes) {
  return html(
    "button",
    { class: "entry", title, ...attributes },
    html("span", {}, title),
    html("span", { class: "hint" }, detail),
  );
}

export const isPressed = (button) => button.getAttribute("aria-pressed") === "true";

export function press(button, pressed = !isPressed(button)) {
  button.setAttribute("aria-pressed", pressed);
}

/** A score's sections as a strip of lettered blocks, each as wide as it is long. */
export function drawSections(strip, { sections, bars }) {
  strip.setAttribute("aria-label", `Form: ${sections.map(({ name }) => name).join(" ")}`);
  strip.replaceChildren(
    ...sections.map(({ name, colour, begin, stop }) =>
      html(
        "span",
        {
          style: `--colour: ${colour}; flex-grow: ${100 * (bars[stop - 1].end - bars[begin].start)}`,
        },
        name,
      ),
    ),
  );
}

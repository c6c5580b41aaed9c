// Building blocks of the pages. Text always enters the page as text, never as markup.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export function paragraphs(text) {
  return text.split(/\n\s*\n/).map((paragraph) => element("p", {}, paragraph));
}

export function button(label, onclick, className = "") {
  return element("button", { type: "button", onclick, className }, label);
}

/** One of several [value, label] options. */
export function choice(name, question, options, { hint, required = true, layout = "" } = {}) {
  const inputs = options.map(([value, label]) =>
    element("label", {}, element("input", { type: "radio", name, value, required }),
      element("span", {}, label)));
  return element("fieldset", {},
    element("legend", {}, question),
    hint && element("p", { className: "hint" }, hint),
    element("div", { className: `options ${layout}` }, ...inputs));
}

/** A rating from 1 to `highest`, with words at its ends. */
export function scale(name, question, highest, ends, hint) {
  const points = Array.from({ length: highest }, (_, index) => [index + 1, `${index + 1}`]);
  const field = choice(name, question, points, { hint, layout: "row" });
  const words = ends.map((word, end) => element("span", {}, `${end ? highest : 1} = ${word}`));
  field.append(element("div", { className: "ends hint" }, ...words));
  return field;
}

export function textBox(name, question, maxLength, required = false) {
  return element("label", { className: "text" },
    required ? question : `${question} (optional)`,
    element("textarea", { name, maxLength, required, rows: 2 }));
}

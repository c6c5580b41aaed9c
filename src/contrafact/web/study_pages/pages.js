// What each kind of page says and asks. `read` turns its form's values into the answer.

import { choice, element, paragraphs, scale, textBox } from "./dom.js";

const YES_NO = [["no", "No"], ["yes", "Yes"]];
const letter = (slot) => `Piece ${String.fromCharCode(65 + slot)}`;

function sound(study) {
  const counts = study.note_counts.map((count) => [count, `${count}`]);
  return {
    heading: "Sound check",
    text: paragraphs("Use headphones or good speakers, somewhere quiet. " +
      "Play the notes, and set a comfortable volume."),
    clipName: () => "Test sound",
    fields: [choice("notes", "How many notes did you hear?", counts, { layout: "row" })],
    read: (values) => ({ notes: Number(values.notes) }),
  };
}

function background(study) {
  const fields = study.questions.map(({ name, text, choices, required }) =>
    choices.length
      ? choice(name, required ? text : `${text} (optional)`,
        choices.map((option) => [option, option]), { required })
      : textBox(name, text, study.most_letters, required));
  return { heading: "About you", fields, read: (values) => ({ background: values }) };
}

function examples(study, view) {
  const lead = `Listen to each example of the style (${study.genre}). ` +
    "You can play them again at any time.";
  return {
    heading: "What you will do",
    text: paragraphs(view.clips ? `${study.instructions}\n\n${lead}` : study.instructions),
    clipName: (slot) => `Example ${slot + 1}`,
  };
}

function briefing(study, view) {
  const disclosure = view.disclosed &&
    element("p", {}, `Warm-up excerpt ${view.disclosed} was in the category “${study.genre}”. ` +
      "It is now among the examples.");
  return {
    heading: "The warm-up is over",
    text: [disclosure, element("p", {}, "From here on your answers count. Take your time.")],
    action: "Begin",
  };
}

function trialReader(...numeric) {
  return (values, listening) => ({
    ...values,
    ...listening,
    ...Object.fromEntries(numeric.map((name) => [name, Number(values[name])])),
    heard_before: values.heard_before === "yes",
  });
}

function rating(study, view) {
  const labels = { style: study.genre, human: "Other music by a person", computer: "Computer-based" };
  const ends = ["low", "high"];
  const questions = {
    judged: [choice("judged", "Which category is it from?",
      study.categories.map((category) => [category, labels[category]]))],
    style: [
      scale("style", "Stylistic success", 7, ends, `How well does it fit the style (${study.genre})? ` +
        `Go by ${view.examples ? "the examples and by " : ""}what you know.`),
      textBox("style_comment", "What led to that rating?", study.most_letters),
    ],
    pleasure: [scale("pleasure", "Aesthetic pleasure", 7, ends,
      "How much would you like to have a recording of this piece?")],
  };
  return {
    heading: `${view.kind === "practice" ? "Warm-up" : "Excerpt"} ${view.number} of ${view.of}`,
    clipName: () => "Excerpt",
    fields: [
      choice("heard_before", "Had you heard this music before?", YES_NO, { layout: "row" }),
      ...view.order.flatMap((name) => questions[name]),
      textBox("comment", "Any other comments?", study.most_letters),
    ],
    read: trialReader("style", "pleasure"),
  };
}

function choosing(study, view) {
  const pieces = Array.from({ length: view.clips }, (_, slot) => [slot, letter(slot)]);
  return {
    heading: `${view.kind === "practice" ? "Warm-up" : "Round"} ${view.number} of ${view.of}`,
    clipName: letter,
    fields: [
      choice("choice", "Which of these is the original?", pieces),
      scale("confidence", "How confident are you?", 5, ["guessing", "certain"]),
      choice("heard_before", "Had you heard any of them before?", YES_NO, { layout: "row" }),
      textBox("comment", "What made you choose it?", study.most_letters),
    ],
    read: trialReader("choice", "confidence"),
  };
}

export function describe(study, view) {
  const trial = study.design === "cat" ? rating : choosing;
  const page = { sound, background, examples, briefing, practice: trial, main: trial }[view.kind];
  return { text: [], fields: [], action: "Continue", read: () => ({}), ...page(study, view) };
}

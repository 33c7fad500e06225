// The small pieces that pages are made of.

import { report } from "./api.js";
import { h } from "./dom.js";

const MARKS = { good: "✓", bad: "✕", busy: "◐", idle: "○" };

export function tone(status) {
  if (status.endsWith("FAILED") || status === "ROLLBACK_COMPLETE") return "bad";
  if (status.startsWith("INIT")) return "idle";
  return status.endsWith("COMPLETE") ? "good" : "busy";
}

export function words(status) {
  return status.startsWith("INIT") ? "Not started" : status[0] + status.slice(1).toLowerCase().replaceAll("_", " ");
}

export const mark = (kind) => h("span.mark", { "aria-hidden": "true" }, MARKS[kind]);
export const pill = (kind, text) => h(`span.pill.${kind}`, mark(kind), text);
export const badge = (status) => pill(tone(status), words(status));
export const note = (text) => h("p.note", text);
export const json = (value) => h("code", typeof value === "string" ? value : JSON.stringify(value ?? null, null, 1));
export const number = (value) => value.toLocaleString("en");
export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));

const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
export const moment = (stamp) => stamp && h("time", { datetime: stamp }, clock.format(new Date(stamp)));

export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  return seconds < 120 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`;
}

export const MOST_ROWS = 200;

/** `cells` makes the row of one item. Only the first items get one, so that a huge stack stays quick. */
export function table(headings, items, cells, empty = "None.") {
  if (!items.length) return note(empty);
  const rows = items.slice(0, MOST_ROWS).map((item) =>
    h(
      "tr",
      cells(item).map((cell) => h("td", {}, cell)),
    ),
  );
  return [
    h(
      "div.card.scroll",
      h(
        "table",
        h(
          "thead",
          h(
            "tr",
            headings.map((text) => h("th", text)),
          ),
        ),
        h("tbody", rows),
      ),
    ),
    items.length > MOST_ROWS && note(`Showing ${MOST_ROWS} of ${number(items.length)}.`),
  ];
}

export function facts(pairs) {
  return pairs.length
    ? h(
        "dl",
        pairs.map(([name, value]) => [h("dt", name), h("dd", value)]),
      )
    : note("None.");
}

/** Runs what a control asks for, one time at once, and reports a refusal. */
export async function attempt(control, work, failed = report) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  report(null);
  await work().catch(failed);
  control.ariaBusy = null;
}

export function button(text, work, kind = "") {
  return h(`button.${kind}`, { type: "button", onclick: (event) => attempt(event.currentTarget, work) }, text);
}

export function search(label, oninput) {
  return h("input", { type: "search", placeholder: label, "aria-label": label, oninput });
}

export const matches = (input, ...texts) => texts.join(" ").toLowerCase().includes(input.value.trim().toLowerCase());

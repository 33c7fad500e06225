// The tabs of a stack that are tables.

import { get, report } from "./api.js";
import { h, show } from "./dom.js";
import { badge, button, facts, json, matches, moment, note, number, pill, search, table, words } from "./parts.js";

const link = (live, tab, path) => h("a.name", { href: live.href({ tab, resource: path }) }, path);

function searchable(label, content) {
  const list = h("div");
  const draw = () => show(list, content(wanted));
  const wanted = search(label, draw);
  return { view: [h("div.bar", wanted), list], draw };
}

/** For what changes only with the stack's status, and so is read only then. */
function readAtEachStatus(live, content) {
  const view = h("div");
  let readFor;
  async function draw() {
    if (readFor === live.stack) return;
    const mine = (readFor = live.stack);
    const parts = await content().catch(report);
    if (readFor === mine) show(view, parts);
  }
  return { view, draw };
}

export const resourcesTab = (live) =>
  searchable("Search by path, type, status or id", (wanted) =>
    table(
      ["Resource", "Status", "Type", "Id"],
      [...live.resources.values()].filter((it) => matches(wanted, it.path, it.type, words(it.status), it.id)),
      (it) => [link(live, "resources", it.path), badge(it.status), it.type, json(it.id ?? "")],
    ),
  );

export const eventsTab = (live) =>
  searchable("Search the latest operation", (wanted) =>
    table(
      ["Time", "Resource", "Status", "Reason"],
      live.events.filter((it) => !(it.of_stack && it.path) && matches(wanted, it.path, it.status, it.reason)).reverse(),
      (it) => [
        moment(it.time),
        it.path ? link(live, "events", it.path) : "The stack",
        badge(`${it.action}_${it.status}`),
        it.reason,
      ],
    ),
  );

export const outputsTab = (live) =>
  readAtEachStatus(live, async () => {
    const { outputs = [], parameters } = (await get(live.path)).stack;
    const value = (it) => (it.output_error ? [pill("bad", "Error"), " ", it.output_error] : json(it.output_value));
    const description = (it) => (typeof it.description === "string" ? it.description : json(it.description));
    return [
      table(
        ["Output", "Value", "Description"],
        outputs,
        (it) => [it.output_key, value(it), description(it)],
        "No outputs.",
      ),
      h("h2", "Parameters"),
      facts(Object.entries(parameters).map(([name, given]) => [name, json(given)])),
    ];
  });

export function historyTab(live) {
  const changes = h("div");

  async function compare(revision) {
    const { diff } = (await get(`${live.path}/history/${revision}`)).revision;
    const line = (text) => h({ "+": "ins", "-": "del" }[text[0]] ?? "span", `${text}\n`);
    const lines = diff
      ? h("pre.card.diff", { tabindex: "0" }, diff.split("\n").map(line))
      : note("Its documents are the same.");
    show(changes, h("h2", `What revision ${revision} changed`), lines);
  }

  const row = (it) => [
    it.number,
    it.outcome.includes("_") ? badge(it.outcome) : pill("idle", words(it.outcome)),
    moment(it.created_at),
    it.username,
    it.note,
    button("Changes", () => compare(it.number)),
  ];
  const { view, draw } = readAtEachStatus(live, async () => {
    const { revisions } = await get(`${live.path}/history`);
    return table(["Revision", "Outcome", "Time", "By", "Note", ""], revisions.reverse(), row);
  });
  return { view: [view, changes], draw };
}

export function driftTab(live) {
  const found = h(
    "div",
    { "aria-live": "polite" },
    note("A check compares the cloud with what was applied, and changes nothing."),
  );

  function tell({ drifted, checked, checked_at, resources }) {
    const difference = (it) =>
      h("div", h("strong", it.name), " should be ", json(it.expected), ", and is ", json(it.actual));
    const row = (it) => [link(live, "drift", it.path), it.state, [it.reason, it.properties.map(difference)]];
    const verdict = drifted ? pill("bad", "Drifted") : pill("good", "No drift");
    show(
      found,
      h("p", verdict, ` Resources checked: ${number(checked)}, at `, moment(checked_at)),
      resources.length > 0 && table(["Resource", "State", "Difference"], resources, row),
    );
  }

  get(`${live.path}/drift/watch`).then(({ watch }) => watch.last_report && tell(watch.last_report), report);
  const check = async () => tell((await get(`${live.path}/drift`)).drift);
  return { view: [h("div.bar", button("Check now", check, "primary")), found] };
}

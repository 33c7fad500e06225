// The page of one stack: its status, why it failed or waits, and its tabs.

import { ask, poll } from "./api.js";
import { h, show } from "./dom.js";
import { graphTab } from "./graph.js";
import { LiveStack } from "./live.js";
import { badge, button, duration, mark, note, number, tone } from "./parts.js";
import { planForm } from "./plan.js";
import { resourcePanel } from "./resource.js";
import { driftTab, eventsTab, historyTab, outputsTab, resourcesTab } from "./tabs.js";
import { timelineTab } from "./timeline.js";

// Each takes the stack, and gives a `view`. If it has `draw`, that is called with the query at every change.
const TABS = {
  graph: graphTab,
  resources: resourcesTab,
  timeline: timelineTab,
  events: eventsTab,
  outputs: outputsTab,
  history: historyTab,
  drift: driftTab,
  update: (live) => ({ view: planForm(live) }),
};
const MOST_CAUSES = 5;

export function stackPage(name, id, signal) {
  const [top, body] = [h("div"), h("div.grow")];
  const live = new LiveStack(name, id, draw);
  const panel = resourcePanel(live);
  let query = {};
  let open = null;

  function draw() {
    if (!live.stack) return;
    const tab = Object.hasOwn(TABS, query.tab) ? query.tab : "graph";
    const link = (it) => h("a", { href: live.href({ tab: it }), "aria-current": it === tab && "page" }, title(it));
    show(
      top,
      heading(live),
      h("div", explanation(live)),
      h("nav.tabs", { "aria-label": "Stack" }, Object.keys(TABS).map(link)),
    );
    if (open?.tab !== tab) {
      open = { tab, ...TABS[tab](live) };
      body.replaceChildren(h("div", open.view));
    }
    panel.draw(query);
    open.draw?.(query);
  }

  poll(signal, () => live.refresh());
  return { view: [top, h("div.split", body, panel.view)], go: (given) => ((query = given), draw()) };
}

const title = (tab) => tab[0].toUpperCase() + tab.slice(1);

function heading({ stack, resources }) {
  const counts = { good: 0, busy: 0, bad: 0, idle: 0 };
  for (const resource of resources.values()) counts[tone(resource.status)] += 1;
  const names = { good: "complete", busy: "in progress", bad: "failed", idle: "not started" };
  const tally = Object.entries(counts).filter(([, count]) => count);
  return h(
    "header",
    h(
      "div.bar",
      h("h1", stack.stack_name),
      h("span.grow", { role: "status" }, badge(stack.stack_status)),
      tally.map(([kind, count]) => h(`span.tally.${kind}`, mark(kind), `${number(count)} ${names[kind]}`)),
    ),
    stack.description !== "No description" && h("p.note.brief", stack.description),
  );
}

function explanation(live) {
  const { why } = live;
  if (!why) return null;
  const link = (path) => path && h("a.name", { href: live.href({ resource: path }) }, path);
  const some = (items, line) => [
    h(
      "ul",
      items.slice(0, MOST_CAUSES).map((item) => h("li", line(item))),
    ),
    items.length > MOST_CAUSES && note(`And ${number(items.length - MOST_CAUSES)} more.`),
  ];
  if (why.causes.length) {
    return h(
      "section.callout.bad",
      { "aria-label": "Root cause" },
      h(
        "div.bar",
        h("h2", mark("bad"), "Root cause"),
        why.retry && button("Retry", () => ask("POST", `${live.path}/retry`)),
      ),
      some(why.causes, (cause) => [link(cause.path), " ", h("code", cause.reason)]),
      why.blocked.length > 0 && note(`Resources held back by it: ${number(why.blocked.length)}.`),
    );
  }
  const since = (stamp) => stamp && ` (${duration(Math.max(Date.now() - Date.parse(stamp), 0) / 1000)})`;
  return (
    why.waiting.length > 0 &&
    h(
      "section.callout.busy",
      h("h2", mark("busy"), "Waiting"),
      some(why.waiting, (wait) => [link(wait.path), ` waits for ${wait.for}`, since(wait.since)]),
    )
  );
}

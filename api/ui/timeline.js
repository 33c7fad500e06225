// When each resource of the latest operation ran, and the chain of them that decided how long it took.

import { h, show } from "./dom.js";
import { ownerOf } from "./live.js";
import { MOST_ROWS, duration, mark, note, number, tone, words } from "./parts.js";

export function timelineTab(live) {
  const view = h("div");

  function draw() {
    const spans = spansOf(live.events, live.busy ? Date.now() : 0);
    if (!spans.length) return show(view, note("No resource has been acted on in this operation."));
    const critical = criticalPath(spans, live.resources);
    const began = Date.parse(live.events[0].time);
    const total = spans.reduce((last, span) => Math.max(last, span.end), began + 1) - began;
    const shown = spans
      .toSorted((a, b) => critical.has(b) - critical.has(a) || b.end - b.start - (a.end - a.start))
      .slice(0, MOST_ROWS)
      .sort((a, b) => a.start - b.start);

    function row(span) {
      const [left, width] = [span.start - began, span.end - span.start].map((time) => (100 * time) / total);
      return h(
        `li.${tone(span.status)}.${critical.has(span) ? "critical" : ""}`,
        h("a", { href: live.href({ tab: "timeline", resource: span.path }), title: span.path }, span.path),
        h("small.state", mark(tone(span.status)), words(span.status)),
        h("span.track", h("span", { style: `margin-left: ${left}%; width: ${width}%` })),
        h("small.figure", duration((span.end - span.start) / 1000)),
        h("small", critical.has(span) && "◆ critical"),
      );
    }

    show(
      view,
      note(`${duration(total / 1000)} in all. The critical path is the chain of resources that decided that time.`),
      h("ol.card.timeline", shown.map(row)),
      spans.length > shown.length && note(`The critical and the slowest, of ${number(spans.length)}.`),
    );
  }

  return { view, draw };
}

/** One for each action on each resource. One that has not ended runs until `now`. */
function spansOf(events, now) {
  const spans = new Map();
  for (const { path, action, status, time, of_stack } of events) {
    if (of_stack) continue;
    const [key, at] = [`${action} ${path}`, Date.parse(time)];
    const end = status === "IN_PROGRESS" ? Math.max(now, at) : at;
    spans.set(key, { path, action, status: `${action}_${status}`, start: spans.get(key)?.start ?? at, end });
  }
  return [...spans.values()];
}

/** In each stack, from what ended last back through whatever each waited for longest; and so on in nested stacks. */
function criticalPath(spans, resources) {
  const [byOwner, byPath] = [Map.groupBy(spans, (it) => ownerOf(it.path)), Map.groupBy(spans, (it) => it.path)];
  const critical = new Set();
  const latest = (some) => some.reduce((last, span) => (last?.end > span.end ? last : span), null);

  function before(span, siblings) {
    // Removals go in the order of what was built, which the graph no longer tells, so time alone must do.
    const undoes = ["DELETE", "SUSPEND"].includes(span.action);
    const earlier = undoes
      ? siblings
      : (resources.get(span.path)?.requires ?? []).flatMap((it) => byPath.get(it) ?? []);
    return latest(earlier.filter((it) => it.end <= span.start && !critical.has(it)));
  }

  const owners = new Set([""]);
  for (const owner of owners) {
    const siblings = byOwner.get(owner) ?? [];
    for (let span = latest(siblings); span; span = before(span, siblings)) {
      critical.add(span);
      owners.add(span.path);
    }
  }
  return critical;
}

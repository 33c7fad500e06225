// The panel of one resource: its properties, attributes, incarnations and events.

import { get, segment, stackPath } from "./api.js";
import { h, show } from "./dom.js";
import { nameOf, ownerOf } from "./live.js";
import { badge, facts, json, moment, note } from "./parts.js";

const MOST_EVENTS = 50;

export function resourcePanel(live) {
  const view = h("aside.card.panel", { "aria-label": "Resource", tabindex: "-1", hidden: true });
  let shown = {};

  async function draw({ resource: path, tab }) {
    const { status, id } = live.resources.get(path) ?? {};
    if (shown.path === path && shown.status === status && shown.id === id && shown.tab === tab) return;
    const moved = shown.path !== path;
    const mine = (shown = { path, status, id, tab });
    view.hidden = !path;
    if (!path) return;
    const close = live.href({ tab, in: ownerOf(path) });
    const top = h("div.bar", h("h2", path), h("a", { href: close }, "Close"));
    view.onkeydown = (event) => event.key !== "Escape" || (location.hash = close);
    if (moved) {
      show(view, top.cloneNode(true));
      view.focus({ preventScroll: true });
    }
    const body = await read(live, path).then(details, (error) => note(error.message));
    if (shown === mine) show(view, top, body);
  }

  return { view, draw };
}

async function read(live, path) {
  let stack = live.path;
  if (ownerOf(path)) {
    const id = live.resources.get(ownerOf(path))?.id;
    if (!id) throw new Error("Its stack is no longer part of this one.");
    stack = stackPath((await get(`/stacks/${segment(id)}?resolve_outputs=false`)).stack.stack_name, id);
  }
  const name = segment(nameOf(path));
  const [{ resource }, { resources: incarnations }, { events }] = await Promise.all([
    get(`${stack}/resources/${name}`),
    get(`${stack}/resources?name=${name}`),
    get(`${stack}/events?resource_name=${name}&limit=${MOST_EVENTS}`),
  ]);
  // Properties are told by events, with hidden values masked.
  const applied = events.find((event) => /^(CREATE|UPDATE)/.test(event.resource_status));
  const told = applied && (await get(`${stack}/resources/${name}/events/${applied.id}`));
  return { resource, incarnations, events, properties: told?.event.resource_properties };
}

function details({ resource, incarnations, events, properties }) {
  const values = (map) => facts(Object.entries(map ?? {}).map(([name, value]) => [name, json(value)]));
  const standing = new Map(events.map((event) => [event.physical_resource_id, "gone"]));
  for (const it of incarnations) standing.set(it.physical_resource_id, it.outgoing ? "still to be removed" : null);
  const old = [...standing].filter(([id, state]) => id && state);
  const line = (event) =>
    h("li", badge(event.resource_status), " ", moment(event.event_time), h("small", event.resource_status_reason));
  return [
    facts([
      ["Status", badge(resource.resource_status)],
      ["Type", resource.resource_type],
      ["Id", json(resource.physical_resource_id || "none yet")],
    ]),
    [h("h3", "Properties"), values(properties)],
    [h("h3", "Attributes"), values(resource.attributes)],
    old.length > 0 && [
      h("h3", "Old incarnations"),
      h(
        "ul",
        old.map(([id, state]) => h("li", json(id), ` is ${state}`)),
      ),
    ],
    [h("h3", "Events"), events.length ? h("ul", events.map(line)) : note("None.")],
  ];
}

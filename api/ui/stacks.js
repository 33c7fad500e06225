// The list of stacks.

import { get, poll, stackPath } from "./api.js";
import { h, show } from "./dom.js";
import { badge, matches, moment, search, table, words } from "./parts.js";

export function stacksPage(signal) {
  let stacks = null;
  const list = h("div");
  const wanted = search("Search by name, status or tag", draw);

  function draw() {
    if (!stacks) return;
    const found = stacks.filter((it) =>
      matches(wanted, it.stack_name, it.description, words(it.stack_status), it.tags),
    );
    const empty = stacks.length ? "No stack matches." : "There are no stacks in this project yet.";
    show(list, table(["Name", "Status", "Description", "Changed"], found, row, empty));
  }

  async function refresh() {
    ({ stacks } = await get("/stacks"));
    draw();
  }

  poll(signal, refresh, 3000);
  return {
    view: [h("div.bar", h("h1", "Stacks"), wanted, h("a.button.primary", { href: "#/new" }, "New stack")), list],
  };
}

const row = (stack) => [
  h("a.name", { href: `#${stackPath(stack.stack_name, stack.id)}` }, stack.stack_name),
  badge(stack.stack_status),
  stack.description !== "No description" && h("span.brief", stack.description),
  moment(stack.updated_time ?? stack.creation_time),
];

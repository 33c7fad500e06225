// The dependency graph of one stack of the tree. Only what is near the viewport is in the document.

import { h, show } from "./dom.js";
import { BOX, layOut } from "./layout.js";
import { nameOf, ownerOf } from "./live.js";
import { mark, note, tone, words } from "./parts.js";

const BEYOND = 300; // pixels drawn outside the viewport, so that the Tab key always finds a next box
const MOST_EDGES = 500;

export function graphTab(live) {
  const crumbs = h("nav.crumbs", { "aria-label": "Nested stacks" });
  const sheet = h("div.sheet");
  const viewport = h("div.card.graph", { onscroll: () => paint() }, sheet);
  let laid = { boxes: [] };
  let chosen;

  function draw(query) {
    const inside = query.in ?? ownerOf(query.resource ?? "");
    const width = viewport.clientWidth;
    if (laid.inside !== inside) viewport.scrollTo(0, 0);
    if (laid.inside !== inside || laid.resources !== live.resources || laid.width !== width) {
      const boxes = layOut(
        [...live.resources.values()].filter((it) => ownerOf(it.path) === inside),
        width,
      );
      const extent = (axis, size) => boxes.reduce((most, box) => Math.max(most, box[axis]), 0) + size + BOX.margin;
      sheet.style.cssText = `width: ${extent("x", BOX.width)}px; height: ${extent("y", BOX.height)}px`;
      laid = { inside, width, boxes, resources: live.resources };
    }
    const target = chosen !== query.resource && laid.boxes.find((box) => box.resource.path === query.resource);
    if (target && !isNear(target, 0)) viewport.scrollTo(target.x - width / 2, target.y - BOX.down);
    chosen = query.resource;
    const owners = inside ? inside.split("/") : [];
    const crumb = (name, depth) => h("a", { href: live.href({ in: owners.slice(0, depth).join("/") }) }, name);
    show(crumbs, inside && [live.stack.stack_name, ...owners].map(crumb));
    paint();
  }

  function isNear(box, beyond, { scrollLeft, scrollTop, clientWidth, clientHeight } = viewport) {
    const [x, y] = [box.x - scrollLeft, box.y - scrollTop];
    return x > -beyond && x + BOX.width < clientWidth + beyond && y > -beyond && y + BOX.height < clientHeight + beyond;
  }

  function paint() {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = viewport;
    const frame = { scrollLeft, scrollTop, clientWidth, clientHeight };
    const near = new Set(laid.boxes.filter((box) => isNear(box, BEYOND + BOX.width, frame)));
    const edges = [...near].flatMap((box) => box.requires.map((earlier) => [earlier, box]));
    const leaving = [...near].flatMap((box) => box.users.filter((it) => !near.has(it)).map((user) => [box, user]));
    const drawn = edges.concat(leaving).slice(0, MOST_EDGES);
    const ofChosen = drawn.filter((ends) => ends.some((box) => box.resource.path === chosen));
    show(
      sheet,
      h("svg", { "aria-hidden": "true" }, h("path", { d: curves(drawn) }), h("path.chosen", { d: curves(ofChosen) })),
      laid.boxes.length ? [...near].map(node) : note("No resources."),
    );
  }

  function node({ resource: { path, type, status, nested }, x, y }) {
    const kind = tone(status);
    return h(
      `div.node.${kind}.${nested ? "nested" : ""}`,
      { id: `node:${path}`, style: `left: ${x}px; top: ${y}px; width: ${BOX.width}px; height: ${BOX.height}px` },
      h(
        "a.face",
        { href: live.href({ resource: path }), title: `${path}\n${type}`, "aria-current": path === chosen && "true" },
        h("strong", nameOf(path)),
        h("small", type),
        h("small.state", mark(kind), words(status)),
      ),
      nested && h("a.open", { href: live.href({ in: path }), "aria-label": `Open ${nameOf(path)}` }, "Open ›"),
    );
  }

  return { view: [crumbs, viewport], draw };
}

function curves(edges) {
  const curve = ([from, to]) => {
    const [x, y, bend] = [from.x + BOX.width, BOX.height / 2, (BOX.across - BOX.width) / 2];
    const arrow = "m-6 -4l6 4l-6 4";
    return `M${x} ${from.y + y}H${to.x - 2 * bend}c${bend} 0 ${bend} ${to.y - from.y} ${2 * bend} ${to.y - from.y}${arrow}`;
  };
  return edges.map(curve).join("");
}

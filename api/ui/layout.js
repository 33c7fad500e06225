// Where each resource of one stack goes: in the column after the last of its requirements. Pure.

export const BOX = { width: 208, height: 66, across: 260, down: 82, margin: 20 };

/** Gives a box for each resource, with `x`, `y` and the boxes that it `requires`. */
export function layOut(resources, roomAcross) {
  const boxes = new Map(resources.map((resource) => [resource.path, { resource, users: [] }]));
  for (const box of boxes.values()) {
    box.requires = box.resource.requires.map((path) => boxes.get(path)).filter(Boolean);
    box.unmet = box.requires.length;
    for (const earlier of box.requires) earlier.users.push(box);
  }
  let column = [...boxes.values()].filter((box) => !box.unmet);
  if (column.length === boxes.size) return inRows(column, roomAcross);

  const placed = [];
  for (let x = BOX.margin; column.length; x += BOX.across) {
    // Level with its requirements where there is room, which spares most crossings.
    for (const box of column) box.y = box.requires.reduce((sum, it) => sum + it.y, 0) / (box.requires.length || 1);
    let free = BOX.margin;
    for (const box of column.sort((a, b) => a.y - b.y || b.users.length - a.users.length)) {
      placed.push(Object.assign(box, { x, y: Math.max(box.y, free) }));
      free = box.y + BOX.down;
    }
    column = column.flatMap((box) => box.users.filter((user) => --user.unmet === 0));
  }
  return placed;
}

/** With no order to show, as in a group, the boxes fill the width. */
function inRows(boxes, roomAcross) {
  const step = BOX.width + BOX.down - BOX.height;
  const inRow = Math.max(Math.floor((roomAcross - BOX.margin) / step), 1);
  const collator = new Intl.Collator("en", { numeric: true });
  boxes.sort((a, b) => collator.compare(a.resource.path, b.resource.path));
  return boxes.map((box, index) =>
    Object.assign(box, {
      x: BOX.margin + (index % inRow) * step,
      y: BOX.margin + Math.floor(index / inRow) * BOX.down,
    }),
  );
}

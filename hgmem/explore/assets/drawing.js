// Two pictures on one canvas: a tree that opens a branch at a time, and the network around a few nodes.

const FONT = getComputedStyle(document.body).fontFamily;
const CARD = { width: 250, narrow: 190, padding: 9, line: 17, small: 15 };
const CENTRES_NEEDED = { SAID: 2, NEXT: 2, QUOTES: 1, DRAWS_ON: 1, MENTIONS: 1 };
const SMALLEST_SCALE = 0.75; // of the tree, which is panned rather than shrunk until it cannot be read

const canvas = document.getElementById("graph");
const ruler = document.createElement("canvas").getContext("2d");
const network = new vis.Network(canvas, {}, {
  physics: false,
  layout: { randomSeed: 1, improvedLayout: false },
  interaction: { hover: true, selectConnectedEdges: false, hoverConnectedEdges: false },
  edges: { chosen: false },
});
let cards = new Map();

function tint(colour, share) {
  const channel = (at) => Math.round(255 - (255 - parseInt(colour.slice(at, at + 2), 16)) * share);
  return `rgb(${channel(1)},${channel(3)},${channel(5)})`;
}

function widthOf(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}

// Breaks between words where it can, and between letters where it cannot.
function wrapped(text, font, width, most) {
  const lines = [];
  let rest = [...clipped(text, 200)];
  while (rest.length && lines.length < most) {
    let fits = rest.length;
    while (fits > 1 && widthOf(rest.slice(0, fits).join(""), font) > width) fits = Math.min(fits - 1, 60);
    if (fits < rest.length && lines.length === most - 1) return [...lines, clipped(rest.join(""), fits - 1)];
    const space = rest.lastIndexOf(" ", fits);
    const cut = fits < rest.length && space > 0 ? space : fits;
    lines.push(rest.slice(0, cut).join(""));
    rest = rest.slice(rest[cut] === " " ? cut + 1 : cut);
  }
  return lines;
}

// `badge` is a number or sign at the right edge. `solid` fills the card with its colour.
function card(key, node, { badge = "", solid = false, width = CARD.width, ...more }) {
  const font = `${solid || node.members ? "600 " : ""}13px ${FONT}`;
  const smallFont = `11px ${FONT}`;
  const badgeWidth = badge ? widthOf(badge, smallFont) + 10 : 0;
  const room = width - 2 * CARD.padding - badgeWidth;
  const lines = wrapped(node.title || node.text || "", font, room, node.layer === "Message" ? 3 : 2);
  const small = wrapped(byline(node), smallFont, room, 2);
  const widest = Math.max(20, ...lines.map((l) => widthOf(l, font)), ...small.map((l) => widthOf(l, smallFont)));
  return {
    key, node, badge, solid, font, smallFont, lines, small, x: 0, y: 0, ...more,
    width: widest + badgeWidth + 2 * CARD.padding,
    height: Math.max(lines.length, 1) * CARD.line + small.length * CARD.small + 12,
  };
}

function paint(ctx, one, x, y, { selected, hover }) {
  const colour = colourOf(one.node);
  const [left, top] = [x - one.width / 2, y - one.height / 2];
  const hollow = one.node.standing || one.node.layer === "Message" || one.more;
  ctx.save();
  ctx.beginPath();
  ctx.roundRect(left, top, one.width, one.height, 7);
  if (selected) {
    ctx.lineWidth = 8;
    ctx.strokeStyle = tint(colour, 0.35);
    ctx.stroke();
  }
  ctx.fillStyle = one.solid ? colour : hollow ? "#fff" : tint(colour, one.node.members ? 0.17 : 0.08);
  ctx.fill();
  ctx.lineWidth = selected || hover ? 1.8 : 1;
  ctx.strokeStyle = selected || hover || one.solid ? colour : tint(colour, 0.6);
  ctx.setLineDash(one.node.standing || one.more ? [4, 3] : []);
  ctx.stroke();
  ctx.textBaseline = "middle";
  ctx.textAlign = "left";
  let at = top + 6.5;
  const write = (lines, font, ink, height) => {
    Object.assign(ctx, { font, fillStyle: one.solid ? "#fff" : ink });
    for (const line of lines) {
      ctx.fillText(line, left + CARD.padding, at + height / 2);
      at += height;
    }
  };
  write(one.lines, one.font, one.node.standing ? "#475569" : "#0f172a", CARD.line);
  write(one.small, one.smallFont, "#5b6b82", CARD.small);
  Object.assign(ctx, { textAlign: "right", fillStyle: one.solid ? "#fff" : colour });
  ctx.fillText(one.badge, left + one.width - CARD.padding, y + 0.5);
  ctx.restore();
}

function present(list, edges) {
  cards = new Map(list.map((one) => [one.key, one]));
  const nodes = list.map((one) => ({
    id: one.key, x: one.x, y: one.y, shape: "custom",
    ctxRenderer: ({ ctx, x, y, state }) => ({
      drawNode: () => paint(ctx, Object.assign(one, { x, y }), x, y, state),
      nodeDimensions: { width: one.width, height: one.height },
    }),
  }));
  const view = { position: network.getViewPosition(), scale: network.getScale() };
  network.setData({ nodes, edges });
  network.redraw();
  network.moveTo(view);
}

// Edges are drawn here because they join the borders of cards, which the library takes for circles.
network.on("beforeDrawing", (ctx) => {
  for (const one of cards.values()) {
    if (one.parent) paintBranch(ctx, one.parent, one);
    for (const { to, type } of one.arrows || []) paintArrow(ctx, one, to, type);
  }
});

function paintBranch(ctx, parent, child) {
  const [from, to] = [parent.x + parent.width / 2, child.x - child.width / 2];
  const bend = Math.max(from, to - GAP.column);
  ctx.beginPath();
  ctx.moveTo(from, parent.y);
  ctx.lineTo(bend, parent.y);
  ctx.bezierCurveTo((bend + to) / 2, parent.y, (bend + to) / 2, child.y, to, child.y);
  Object.assign(ctx, { strokeStyle: tint(colourOf(child.node), 0.5), lineWidth: 1.4 });
  ctx.stroke();
}

function paintArrow(ctx, from, to, type) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const inside = (one) => Math.min(Math.abs(one.width / 2 / dx), Math.abs(one.height / 2 / dy));
  const [start, end] = [inside(from), 1 - inside(to)];
  const length = Math.hypot(dx, dy) * (end - start);
  const colour = tint(colourOf(from.node), 0.55);
  ctx.save();
  ctx.translate(from.x + dx * end, from.y + dy * end);
  ctx.rotate(Math.atan2(dy, dx));
  Object.assign(ctx, { strokeStyle: colour, fillStyle: colour, lineWidth: 1.2 });
  ctx.stroke(new Path2D(`M${-length} 0H-7`));
  ctx.fill(new Path2D("M-1 0l-8 -4v8z"));
  const name = type.toLowerCase().replace("_", " ");
  Object.assign(ctx, { font: `10px ${FONT}`, fillStyle: "#64748b", textAlign: "center", textBaseline: "bottom" });
  if (ctx.measureText(name).width + 22 < length) {
    ctx.translate(-length / 2, 0);
    if (dx < 0) ctx.rotate(Math.PI);
    ctx.fillText(name, 0, -1);
  }
  ctx.restore();
}

// `opened` maps the key of each open branch to how many of its children are shown.
function drawTree(root, opened) {
  const columns = [];
  const grow = (node, key, parent, depth) => {
    const trail = parent ? [...parent.trail, node] : [node];
    const all = children(node).filter((child) => !trail.includes(child));
    const badge = parent && all.length ? count(all.length) : "";
    const one = card(key, node, { badge, solid: !parent, parent, trail, opens: all.length > 0 });
    (columns[depth] ??= []).push(one);
    const shown = all.slice(0, opened.get(key) || 0);
    one.branches = shown.map((child) => grow(child, `${key}/${child.id}`, one, depth + 1));
    if (shown.length && shown.length < all.length) {
      const rest = { layer: all[shown.length].layer, text: `${count(all.length - shown.length)} more…` };
      one.branches.push(card(`${key}/+`, rest, { parent: one, more: true, branches: [] }));
      columns[depth + 1].push(one.branches.at(-1));
    }
    return one;
  };
  grow(root, "", null, 0);

  stack(columns);
  network.setOptions({ interaction: { dragNodes: false } });
  present(columns.flat(), []);
}

// An episode quotes its own messages, which already have an arrow to it.
const doubled = (node, link) => link.type === "QUOTES" && node.layer === "Episode";

function drawNetwork(nodes, centres) {
  const solid = (node) => centres.includes(node) && centres.length < nodes.length;
  const list = nodes.map((node) => card(node.id, node, { solid: solid(node), width: CARD.narrow }));
  const cardOf = new Map(list.map((one) => [one.node, one]));
  for (const one of list) {
    const links = one.node.links.filter((link) => link.out && cardOf.has(link.node) && !doubled(one.node, link));
    // The commonest relationships are drawn only at the nodes that were asked for.
    const wanted = ({ type, node }) => centres.includes(one.node) + centres.includes(node) >= (CENTRES_NEEDED[type] || 0);
    const types = new Map(links.filter(wanted).map((link) => [cardOf.get(link.node), link.type]));
    one.arrows = [...types].map(([to, type]) => ({ to, type }));
  }
  arrange(list);
  network.setOptions({ interaction: { dragNodes: true } });
  present(list, []);
}

function bounds(list, margin = 26) {
  const side = (pick, axis, size, sign) => pick(...list.map((one) => one[axis] + sign * (one[size] / 2 + margin)));
  return {
    x: [side(Math.min, "x", "width", -1), side(Math.max, "x", "width", 1)],
    y: [side(Math.min, "y", "height", -1), side(Math.max, "y", "height", 1)],
  };
}

// Shows everything if it would be legible, and otherwise as much as it can around the `wanted` cards.
function frame(wanted, { animate = false, smallest = SMALLEST_SCALE } = {}) {
  const [all, part] = [bounds([...cards.values()]), bounds(wanted)];
  const stage = { x: canvas.clientWidth, y: canvas.clientHeight };
  const fit = (axis) => stage[axis] / (all[axis][1] - all[axis][0]);
  const scale = Math.max(smallest, Math.min(1.1, fit("x"), fit("y")));
  const centre = (axis) => {
    const half = stage[axis] / scale / 2;
    return Math.max(part[axis][1] - half, Math.min(part[axis][0] + half, (all[axis][0] + all[axis][1]) / 2));
  };
  const still = !animate || matchMedia("(prefers-reduced-motion: reduce)").matches;
  network.moveTo({ position: { x: centre("x"), y: centre("y") }, scale, animation: !still && { duration: 220 } });
}

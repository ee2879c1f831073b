// Placing the cards so that each can be read.

const GAP = { column: 52, row: 7, family: 8 }; // in a tree
const CLEARANCE = 26; // in a network

// Each column of a tree stands as level with its parents as the height of the tallest column allows.
function stack(columns) {
  const heights = columns.map((column) => {
    let floor = 0;
    column.forEach((one, at) => {
      floor += at ? GAP.row + (one.parent === column[at - 1].parent ? 0 : GAP.family) : 0;
      one.y = floor + one.height / 2;
      floor += one.height;
    });
    return floor;
  });
  const tallest = Math.max(...heights);
  let left = 0;
  columns.forEach((column, depth) => {
    const level = column.reduce((sum, one) => sum + (one.parent?.y ?? tallest / 2), 0) / column.length;
    const top = Math.max(0, Math.min(level - heights[depth] / 2, tallest - heights[depth]));
    const width = Math.max(...column.map((one) => one.width));
    for (const one of column) Object.assign(one, { width, x: left + width / 2, y: one.y + top });
    left += width + GAP.column;
  });
}

// The library's force layout places the cards as points. They are then scaled to the stage and pushed apart.
function arrange(list) {
  const edges = list.flatMap((one) => one.arrows.map(({ to }) => ({ from: one.key, to: to.key })));
  const nodes = list.map(({ key }) => ({ id: key }));
  const scratch = new vis.Network(document.createElement("div"), { nodes, edges }, {
    layout: { randomSeed: 1 },
    edges: { smooth: false },
    physics: { solver: "forceAtlas2Based", stabilization: false },
  });
  for (let step = 0; step < 400; step++) scratch.physics.physicsTick();
  const places = scratch.getPositions();
  scratch.destroy();
  const reach = (axis) => {
    const values = Object.values(places).map((place) => place[axis]);
    return Math.max(...values) - Math.min(...values) || 1;
  };
  const size = Math.sqrt(list.length / 16);
  const [across, down] = reach("x") >= reach("y") ? ["x", "y"] : ["y", "x"];
  for (const one of list) {
    one.x = (places[one.key][across] / reach(across)) * 860 * size;
    one.y = (places[one.key][down] / reach(down)) * 470 * size;
  }
  for (let round = 0; round < 200; round++) {
    list.forEach((a, at) => list.slice(at + 1).forEach((b) => separate(a, b)));
  }
  untangle(list);
}

// How far two cards intrude on each other's clearance, across and down.
const overlap = (a, b) => [
  (a.width + b.width) / 2 + CLEARANCE - Math.abs(a.x - b.x),
  (a.height + b.height) / 2 + CLEARANCE - Math.abs(a.y - b.y),
];

function separate(a, b) {
  const [x, y] = overlap(a, b);
  if (x <= 0 || y <= 0) return;
  const [axis, depth] = x < y ? ["x", x] : ["y", y];
  const push = (a[axis] < b[axis] ? depth : -depth) / 2;
  a[axis] -= push;
  b[axis] += push;
}

// Whether the line between two cards passes behind a third.
function hides(one, [a, b]) {
  if (one === a || one === b) return false;
  const [w, h, dx, dy] = [one.width / 2 + 8, one.height / 2 + 8, b.x - a.x, b.y - a.y];
  const beside = Math.abs(one.x - a.x - dx / 2) > w + Math.abs(dx) / 2;
  const above = Math.abs(one.y - a.y - dy / 2) > h + Math.abs(dy) / 2;
  return !beside && !above && Math.abs(dx * (one.y - a.y) - dy * (one.x - a.x)) < w * Math.abs(dy) + h * Math.abs(dx);
}

// Each card in turn tries some spots within the picture, and takes the one where its lines are short and in view.
function untangle(list) {
  const lines = list.flatMap((one) => one.arrows.map(({ to }) => [one, to]));
  const box = bounds(list, 0);
  const cost = (one, own) => {
    let sum = 400 * lines.filter((line) => hides(one, line)).length;
    for (const other of list) {
      if (other !== one && Math.min(...overlap(one, other)) > 1) return Infinity;
      sum += 400 * own.filter((line) => hides(other, line)).length;
    }
    // A line needs a gap of about 70 between its cards for its name.
    return own.reduce((total, [a, b]) => total + Math.abs(CLEARANCE - Math.min(...overlap(a, b)) - 70), sum);
  };
  let tried = 0;
  for (let round = 0; round < 14; round++) {
    for (const one of list) {
      const own = lines.filter((line) => line.includes(one));
      let best = { x: one.x, y: one.y, cost: cost(one, own) };
      for (let spot = 0; spot < 80; spot++, tried++) {
        // Steps of two unrelated irrational numbers cover the picture evenly, and the same way every time.
        one.x = box.x[0] + one.width / 2 + ((tried * 0.754877666) % 1) * (box.x[1] - box.x[0] - one.width);
        one.y = box.y[0] + one.height / 2 + ((tried * 0.569840291) % 1) * (box.y[1] - box.y[0] - one.height);
        const here = cost(one, own);
        if (here < best.cost) best = { x: one.x, y: one.y, cost: here };
      }
      Object.assign(one, { x: best.x, y: best.y });
    }
  }
}

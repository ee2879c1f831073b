// What the reader's clicks and filters do.

const PAGE = 8; // children that a branch shows at a time
const NEIGHBOURS = 14;
const ROOT = "";
const control = (id) => document.getElementById(id);

let tree = null; // { root, opened }, which is kept while a network is shown
let inNetwork = false;
let lastClicked = null; // a second click closes a branch

function select(one) {
  network.selectNodes([one.key]);
  inspect(one.node);
}

function inspect(node) {
  let action = null;
  if (tree && inNetwork) action = { label: "Back to the tree", run: () => showTree(ROOT) };
  else if (tree && !node.members) action = { label: "Show its neighbourhood", run: () => showAround(node) };
  describe(node, goTo, action);
}

function showTree(key, animate = false) {
  inNetwork = false;
  drawTree(tree.root, tree.opened);
  const one = cards.get(key) || cards.get(ROOT);
  frame([one, ...one.branches.slice(-PAGE - 1)], { animate });
  select(one);
  control("hint").textContent = "Click to open a branch. Drag to move, scroll to zoom.";
}

// One branch is open at each level, which is what keeps the picture legible.
function open(one) {
  tree.opened = new Map([...tree.opened].filter(([key]) => one.key.startsWith(`${key}/`)));
  tree.opened.set(one.key, one.node.members || one.parent ? PAGE : Infinity);
  showTree(one.key, true);
}

function plant(root) {
  tree = { root, opened: new Map([[ROOT, root.layer === "Profile" ? Infinity : PAGE]]) };
  const groups = children(root).filter((child) => child.members);
  const searching = root.members && control("filter").value.trim();
  if (searching) groups.forEach(({ id }) => tree.opened.set(`/${id}`, Math.ceil(PAGE / groups.length)));
  else if (groups.length) tree.opened.set(`/${groups[0].id}`, PAGE);
  showTree(ROOT);
}

const frameAll = () => frame([...cards.values()], { smallest: 0.1 });

function showNetwork(nodes, centres) {
  inNetwork = true;
  drawNetwork(nodes, centres);
  frameAll();
  control("hint").textContent = "Click a node for its evidence. Drag to move, scroll to zoom.";
}

function showAround(node) {
  const linked = node.links.filter((link) => !["SAID", "NEXT"].includes(link.type)).map((link) => link.node);
  const near = sorted(linked.filter(inRange), (a, b) => isItem(b) - isItem(a) || byRank(a, b));
  showNetwork([node, ...near.slice(0, NEIGHBOURS)], [node]);
  select(cards.get(node.id));
  if (near.length > NEIGHBOURS) control("hint").append(` Not drawn: ${count(near.length - NEIGHBOURS)} more.`);
}

// A node picked in the panel is opened where it is drawn, and otherwise becomes the centre.
function goTo(node) {
  const one = [...cards.values()].findLast((other) => other.node === node || other.node.id === node.id);
  if (one) return inNetwork ? select(one) : open(one);
  if (!tree) return inspect(node);
  return inNetwork ? showAround(node) : plant(node);
}

function clicked(one) {
  if (inNetwork) return select(one);
  if (one.more) {
    tree.opened.set(one.parent.key, tree.opened.get(one.parent.key) + PAGE);
    return showTree(one.parent.key, true);
  }
  if (one.parent && tree.opened.has(one.key) && one.key === lastClicked) {
    tree.opened.delete(one.key);
    return showTree(one.key, true);
  }
  return one.opens ? open(one) : select(one);
}

network.on("click", ({ pointer: { canvas: at } }) => {
  const hit = (one) => Math.abs(one.x - at.x) <= one.width / 2 && Math.abs(one.y - at.y) <= one.height / 2;
  const one = [...cards.values()].findLast(hit);
  if (one) clicked(one);
  else if (data.focus) panel.replaceChildren();
  lastClicked = one?.key;
});
network.on("hoverNode", () => (canvas.style.cursor = "pointer"));
network.on("blurNode", () => (canvas.style.cursor = ""));

function reframe() {
  if (inNetwork) frameAll();
  else if (cards.size) frame([cards.get(network.getSelectedNodes()[0] ?? ROOT)]);
}

// The library rescales the view straight after this event, so ours must come later.
network.on("resize", () => queueMicrotask(reframe));

function applyText() {
  const text = control("filter").value.trim();
  plant(text ? matches(text) : startingPoint());
}

function applyRange() {
  Object.assign(range, { from: control("from").value, to: control("to").value });
  showTree(ROOT);
}

function legend(nodes, totals) {
  const missing = [];
  for (const [name, title] of Object.entries(PLURAL)) {
    const [held, total] = [nodes.filter((node) => node.layer === name).length, totals?.[name]];
    const number = total > held ? `${count(held)} of ${count(total)}` : count(held);
    if (total > held) missing.push(title.toLowerCase());
    const key = element("li", "", title, " ", element("span", "quiet", number));
    if (held) control("legend").append(coloured(key, { layer: name }));
  }
  return missing;
}

if (data.focus) {
  const pick = (ids) => ids.map((id) => byId.get(id)).filter(Boolean);
  document.body.classList.add("inline");
  legend(pick(data.focus.drawn));
  if (data.focus.more) control("omitted").textContent = `Not drawn: ${count(data.focus.more)} more.`;
  showNetwork(pick(data.focus.drawn), pick(data.focus.centres));
} else {
  const missing = legend(data.nodes, data.totals);
  if (missing.length) {
    const names = new Intl.ListFormat("en-GB").format(missing);
    control("omitted").textContent = `To stay quick, this page leaves out some ${names}. “hgmem search” reaches them all.`;
  }
  document.title = `${data.user} · hgmem`;
  control("user").textContent = data.user;
  let typing;
  control("filter").addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(applyText, 150);
  });
  for (const id of ["from", "to"]) control(id).addEventListener("change", applyRange);
  control("home").addEventListener("click", () => {
    for (const id of ["filter", "from", "to"]) control(id).value = "";
    Object.assign(range, { from: "", to: "" });
    applyText();
  });
  applyText();
}

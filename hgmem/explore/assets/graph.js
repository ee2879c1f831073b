// Entities joined by their typed relationships. The list beside the drawing offers the same to a keyboard.

libraries.cytoscape.use(libraries.fcose);
const GROWTH = 6; // relationships that a click adds
const [FEW, TRIES] = [50, 8]; // with few edges, a tangled layout is begun afresh
const DETOUR = 16; // a node lies on an edge if the way by it is no more than this much longer
const NAME_LENGTH = 70;

const relationOf = (item) => item.role ?? item.relationship.toLowerCase().replaceAll("_", " ");
const edgeOf = (item) => ({
  id: item.id,
  source: item.subject.id,
  target: item.object.id,
  label: relationOf(item),
  ended: Number(Boolean(item.standing)),
  item: 1,
});

function nodeOf(card, open) {
  const words = [...(card.name ?? card.title ?? card.text ?? card.layer).replace(/\s+/g, " ")];
  const label = words.length > NAME_LENGTH ? `${words.slice(0, NAME_LENGTH).join("")}…` : words.join("");
  return {
    id: card.id,
    label,
    colour: card.name === undefined ? card.layer : card.kind,
    box: Number(card.name === undefined),
    open: Number(open),
  };
}

function graphStyle() {
  const theme = getComputedStyle(document.documentElement);
  const colour = (name) => theme.getPropertyValue(`--${name}`).trim() || theme.getPropertyValue("--quiet").trim();
  const own = (node) => colour(node.data("colour"));
  const text = {
    label: "data(label)",
    "font-family": theme.fontFamily,
    "text-background-color": colour("card"),
    "text-background-opacity": 1,
    "text-background-padding": 1,
  };
  return [
    {
      selector: "node",
      style: {
        ...text,
        color: colour("ink"),
        "font-size": 14,
        "text-valign": "bottom",
        "text-margin-y": 4,
        "text-wrap": "wrap",
        "text-max-width": 130,
        width: 20,
        height: 20,
        "background-color": own,
      },
    },
    { selector: "node[open = 1]", style: { width: 28, height: 28, "font-weight": "bold" } },
    {
      selector: "node[box = 1]",
      style: {
        shape: "round-rectangle",
        width: 18,
        height: 18,
        "font-weight": "normal",
        "font-size": 13,
        "text-max-width": 170,
      },
    },
    {
      selector: "edge",
      style: {
        ...text,
        color: colour("quiet"),
        "font-size": 12,
        "text-rotation": "autorotate",
        width: 1.5,
        "curve-style": "bezier",
        "target-arrow-shape": "triangle",
        "line-color": colour("edge"),
        "target-arrow-color": colour("edge"),
      },
    },
    { selector: "edge[ended = 1]", style: { "line-style": "dashed" } },
  ];
}

/** Adds and removes what has changed. A new node starts beside a neighbour, so that the rest move little. */
function arrange(cy, nodes, edges) {
  const wanted = new Set([...nodes, ...edges].map((one) => one.id));
  const [stale, before] = [
    cy
      .elements()
      .filter((one) => !wanted.has(one.id()))
      .remove(),
    cy.elements().length,
  ];
  nodes.forEach((data, number) => {
    if (cy.hasElementWithId(data.id)) return cy.$id(data.id).data(data);
    const ends = edges
      .filter((edge) => [edge.source, edge.target].includes(data.id))
      .flatMap((edge) => [edge.source, edge.target]);
    const { x, y } = cy.$id(ends.find((id) => cy.hasElementWithId(id)) ?? "").position() ?? { x: 0, y: 0 };
    const angle = number * 2.4; // the golden angle spreads any number evenly
    cy.add({ data, position: { x: x * 1.3 + 130 * Math.cos(angle), y: y * 1.3 + 130 * Math.sin(angle) } });
  });
  cy.add(edges.filter((edge) => !cy.hasElementWithId(edge.id)).map((data) => ({ data })));
  if (!stale.length && cy.elements().length === before) return;
  let best = layOut(cy, false);
  for (let tries = cy.edges().length > FEW ? 0 : TRIES; tries && best.tangles; tries--) {
    const fresh = layOut(cy, true);
    if (fresh.tangles < best.tangles) best = fresh;
  }
  cy.nodes().positions((_, number) => best.positions[number]);
  // The layout is about round, and a screen is not.
  const { w, h: height } = cy.nodes().boundingBox();
  const stretch = Math.sqrt(Math.min(Math.max(cy.width() / cy.height() / (w / height), 0.55), 1.8)) || 1;
  cy.nodes().positions((node) => ({ x: node.position("x") * stretch, y: node.position("y") / stretch }));
  frame(cy);
}

function layOut(cy, randomize) {
  const forces = {
    idealEdgeLength: cy.width() < 500 ? 70 : 100,
    nodeRepulsion: 12_000,
    nodeDimensionsIncludeLabels: true,
  };
  cy.layout({ name: "fcose", quality: "proof", randomize, animate: false, fit: false, ...forces }).run();
  const positions = cy.nodes().map((node) => ({ ...node.position() }));
  const lines = cy.edges().map((edge) => [edge.source().position(), edge.target().position()]);
  const side = ([a, b], c) => Math.sign((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x));
  const parts = (line, [a, b]) => side(line, a) * side(line, b) < 0;
  const crossings = lines.flatMap((one) => lines.filter((other) => parts(one, other) && parts(other, one)));
  const gap = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  const covers = ([a, b], c) => gap(a, c) && gap(b, c) && gap(a, c) + gap(c, b) < gap(a, b) + DETOUR;
  const covering = lines.flatMap((line) => positions.filter((position) => covers(line, position)));
  return { positions, tangles: crossings.length + covering.length };
}

function frame(cy) {
  cy.resize().fit(undefined, 16);
  if (cy.zoom() > 1.15) cy.zoom(1.15).center();
}

function Drawing({ nodes, edges, onNode }) {
  const [box, graph, handler] = [useRef(), useRef(), useRef()];
  handler.current = onNode;
  useLayoutEffect(() => {
    const cy = (graph.current = libraries.cytoscape({
      container: box.current,
      style: graphStyle(),
      minZoom: 0.2,
      maxZoom: 3,
      autounselectify: true,
      boxSelectionEnabled: false,
    }));
    cy.on("tap", "node", (event) => handler.current(event.target.id()));
    cy.on("tap", "edge[item = 1]", (event) => go(here({ open: event.target.id() })));
    cy.on(
      "mouseover mouseout",
      "*",
      (event) => (box.current.style.cursor = event.type === "mouseover" ? "pointer" : ""),
    );
    const [scheme, restyle] = [matchMedia("(prefers-color-scheme: dark)"), () => cy.style(graphStyle())];
    const sized = new ResizeObserver(() => frame(cy));
    scheme.addEventListener("change", restyle);
    sized.observe(box.current);
    return () => (scheme.removeEventListener("change", restyle), sized.disconnect(), cy.destroy());
  }, []);
  useLayoutEffect(() => arrange(graph.current, nodes, edges), [JSON.stringify([nodes, edges])]);
  return html`<div class="drawing" ref=${box} role="img" aria-label="A graph of ${counted(nodes.length, "node")}" />`;
}

/** The address lists an entity once for each click on it. */
function GraphView({ centre }) {
  const clicks = [centre.id, ...(app.route.grown?.split(" ").filter(Boolean) ?? [])];
  const times = (id) => clicks.filter((one) => one === id).length;
  const branch = async (entity) => {
    const headStart = entity.id === centre.id ? innerWidth > 700 : Boolean(entity.messages);
    const limit = Math.min(GROWTH * (times(entity.id) + headStart), MAX_PAGE);
    return { entity, ...(await app.source.list({ name: "relationships", of: entity.id, limit, ...range() })) };
  };
  const { value, error } = useLoad(async () => {
    // Nobody says that they know the people whom they chat with, so no relationship would lead to them.
    const people = app.route.id ? [] : (await app.source.list({ name: "people", limit: 2, ...range() })).cards;
    const ids = new Set([centre.id, ...people.filter((one) => one.messages).map((one) => one.id), ...clicks]);
    return Promise.all((await app.source.cards([...ids].slice(0, MAX_PAGE))).map(branch));
  }, [clicks, range()]);
  const last = useRef();
  const branches = (last.current = value ?? last.current);
  if (!branches || error) return html`<${Waiting} error=${error} />`;

  const items = new Map(branches.flatMap(({ cards }) => cards).map((item) => [item.id, item]));
  const entities = new Map(
    [
      ...branches.map(({ entity }) => entity),
      ...[...items.values()].flatMap((item) => [item.subject, item.object]),
    ].map((one) => [one.id, one]),
  );
  const grown = (id) => here({ grown: [...clicks.slice(1), id].join(" ") });
  const line = (entity, item) => {
    const other = item.subject.id === entity.id ? item.object : item.subject;
    const name = (one) =>
      one === other ? html`<${Link} to=${grown(one.id)} title="Add its relationships">${one.name}<//>` : "";
    return html`<li key=${item.id}>${name(item.subject)} <${Link} to=${placeOf(item)}
      class="relation" title="Evidence">${relationOf(item)}<//> ${name(item.object)}<${Badges} card=${item} /></li>`;
  };
  return html`<div class="graph">
    <${Drawing} nodes=${[...entities.values()].map((one) =>
      nodeOf(
        one,
        branches.some(({ entity }) => entity.id === one.id),
      ),
    )} edges=${[...items.values()].map(edgeOf)} onNode=${(id) => go(grown(id))} />
    <aside>
      <p class="quiet">Click a name to add its relationships, or a relationship for its evidence.</p>
      ${branches.map(
        ({ entity, cards, total }) => html`<section key=${entity.id}>
        <h2><${Chip} entity=${entity} /></h2>
        <ul>${cards.map((item) => line(entity, item))}</ul>
        ${!total && html`<p class="quiet">No relationships are known${isRanged() ? " in these dates" : ""}.</p>`}
        ${
          total > cards.length &&
          html`<${Link} to=${grown(entity.id)}>${(total - cards.length).toLocaleString("en")} more<//>`
        }
      </section>`,
      )}
    </aside>
  </div>`;
}

/** What `Memory.show` draws in a notebook. */
function Picture({ nodes, centres, relationships, links, more }) {
  const [cards, items] = [app.source.cards(nodes), app.source.cards(relationships)];
  const edges = [
    ...items.map(edgeOf),
    ...links.map(([source, type, target]) => ({
      id: `${source} ${target}`,
      source,
      target,
      label: type.toLowerCase().replace("_", " "),
    })),
  ];
  const left = more && `${more.toLocaleString("en")} more not drawn`;
  return html`<div class="picture">
    <${Drawing} nodes=${cards.map((card) => nodeOf(card, centres.includes(card.id)))} edges=${edges}
      onNode=${(id) => go(here({ open: id }))} />
    <details>
      <summary>${joined(counted(cards.length, "node"), left, "click anything for its evidence")}</summary>
      <${Rows} cards=${[...items, ...cards]} labelled />
    </details>
  </div>`;
}

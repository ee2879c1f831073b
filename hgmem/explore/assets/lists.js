// Paging through a list, and the row that stands for each kind of card.

const MAX_PAGE = 200;

/** A window on a list, which grows at either end and is read again after a correction. */
function usePages(name, of, { limit = 30, at, ranged = true } = {}) {
  const asked = { name, of, ...(ranged ? range() : {}) };
  const key = JSON.stringify([asked, at]);
  const [size, setSize] = useState({});
  const { before = 0, after = 1 } = size.key === key ? size : {};
  const loaded = useLoad(async () => {
    const first = await app.source.list({ ...asked, at, limit });
    const start = Math.max(first.offset - before * limit, 0);
    const end = Math.min(first.offset + after * limit, first.total);
    if (start === first.offset && after === 1) return first;
    const offsets = Array.from({ length: Math.ceil((end - start) / MAX_PAGE) }, (_, page) => start + page * MAX_PAGE);
    const pages = await Promise.all(
      offsets.map((offset) => app.source.list({ ...asked, offset, limit: Math.min(MAX_PAGE, end - offset) })),
    );
    return { cards: pages.flatMap((page) => page.cards), offset: start, total: first.total };
  }, [key, before, after]);
  const last = useRef({});
  if (loaded.value) last.current = { key, ...loaded.value };
  const { cards, offset, total } = last.current.key === key ? last.current : {};
  return {
    cards,
    total,
    error: loaded.error,
    earlier: offset > 0 && (() => setSize({ key, before: before + 1, after })),
    later: offset + cards?.length < total && (() => loaded.value && setSize({ key, before, after: after + 1 })),
    left: total - offset - cards?.length,
  };
}

function Paged({ pages, empty, children: draw }) {
  if (!pages.cards || pages.error) return html`<${Waiting} error=${pages.error} />`;
  if (!pages.cards.length) return empty && html`<p class="quiet">${empty}${isRanged() ? " in these dates" : ""}.</p>`;
  return html`${draw(pages.cards)}
    ${
      pages.later &&
      html`<button
      class="more" onClick=${pages.later}>Show more (${pages.left.toLocaleString("en")})</button>`
    }`;
}

function List({ name, of, empty, query, ...settings }) {
  return html`<${Paged} pages=${usePages(name, of, settings)} empty=${empty}>${(cards) =>
    html`<${Rows} cards=${cards} query=${query} />`}<//>`;
}

/** A list that is read only once it is opened. */
function Folded({ title, ...list }) {
  const [open, setOpen] = useState(false);
  return html`<details onToggle=${(event) => setOpen(event.target.open)}>
    <summary>${title}</summary>
    ${open && html`<${List} ...${list} />`}
  </details>`;
}

function Rows({ cards, ...rest }) {
  return (
    cards.length > 0 &&
    html`<ul class="rows">${cards.map((card) => html`<li key=${card.id}><${Row} card=${card} ...${rest} /></li>`)}</ul>`
  );
}

function Row({ card, query, labelled }) {
  const title = card.title ?? card.name ?? (card.layer === "Profile" ? card.subject?.name : "");
  const text = card.layer === "Profile" ? "" : plainText(card);
  return html`<${Link} to=${placeOf(card)} class="row ${card.layer}">
    ${title && html`<strong dir="auto"><${Marked} text=${title} query=${query} /></strong>`}
    ${
      text &&
      html`<span dir="auto">
      <${Marked} text=${text} query=${query} short=${card.layer === "Message" || query} /></span>`
    }
    <small>${
      labelled && html`<span class="tag ${card.layer}">${card.layer}</span>`
    }${caption(card)}<${Badges} card=${card} /></small>
  <//>`;
}

function caption(card) {
  const from = dayName(card.start);
  if (card.layer === "Message") return joined(card.speaker, from, card.time);
  if (card.layer === "Event") return joined(card.when, card.status === "planned" && "planned");
  if (card.layer === "Episode")
    return joined(card.threadTitle !== card.title && card.threadTitle, from, counted(card.size, "message"));
  if (card.layer === "Summary") return card.kind === "topic" ? "A recurring topic" : "The month in brief";
  if (card.layer !== "Entity") return from && `${card.standing === "ended" ? "from" : "since"} ${from}`;
  const spoken = card.messages ? counted(card.messages, "message") : counted(card.mentions ?? 0, "mention");
  return joined(card.kind, card.aliases?.[0] && `also “${card.aliases[0]}”`, spoken);
}

function Badges({ card }) {
  const ended =
    card.layer === "Event"
      ? "moved or called off"
      : card.end > card.start
        ? `until ${dayName(card.end)}`
        : "no longer true";
  const standing = { ended, uncertain: "unsure" }[card.standing] ?? card.standing;
  const correction = { pinned: "pinned", entered: "set by you" }[card.correction];
  return [standing, correction].map((word) => word && html` <span class="badge">${word}</span>`);
}

/** Runs of cards that share a key, in their order. */
function runs(cards, keyOf) {
  const found = [];
  for (const card of cards) {
    if (found.at(-1)?.[0] !== keyOf(card)) found.push([keyOf(card), []]);
    found.at(-1)[1].push(card);
  }
  return found;
}

function Chip({ entity }) {
  return html`<${Link} to=${placeOf(entity)} class="chip">
    <i class="dot" style=${{ background: `var(--${CSS.escape(entity.kind)}, var(--quiet))` }} />${entity.name}<//>`;
}

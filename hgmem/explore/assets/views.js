// The views that read a memory: a profile, people, conversations, the timeline and search.

const TOPICS = "Often talks about";
const SEARCHED = {
  "": ["Everything"],
  messages: ["Messages", ["Message"]],
  knowledge: ["Facts and events", ITEMS],
  episodes: ["Episodes", ["Episode", "Summary"]],
};

/** The entity that the address names, or else the owner. */
function WithEntity({ View }) {
  const { id } = app.route;
  const { value, error } = useLoad(
    async () =>
      (id ? await app.source.cards([id]) : (await app.source.list({ name: "home", limit: 1 })).cards)[0] ?? null,
    [id],
  );
  if (value === null && !id)
    return html`<p class="quiet">There is no profile yet. Add some chats with <code>hgmem ingest</code>.</p>`;
  if (value === null || (value && value.layer !== "Entity")) return html`<${Absent} />`;
  return value ? html`<${View} key=${value.id} centre=${value} />` : html`<${Waiting} error=${error} />`;
}

function ProfileView({ centre: entity }) {
  const pages = usePages(isRanged() ? "items" : "profile", entity.id, { limit: isRanged() ? 80 : MAX_PAGE });
  const { cards: related = [] } = usePages("relationships", entity.id, { limit: 12 });
  const others = related
    .filter((item) => item.layer !== "Preference" && (isRanged() || !item.standing))
    .map((item) => (item.subject.id === entity.id ? item.object : item.subject));
  const named = new Map(others.filter((one) => one.kind !== "concept").map((one) => [one.id, one]));
  return html`<h1 dir="auto">${entity.name}</h1>
    <p class="quiet">${caption(entity)} · <${Link} to=${inView("graph", { id: entity.id })}>Show in the graph<//></p>
    <div class="chips">${[...named.values()].map((one) => html`<${Chip} entity=${one} />`)}</div>
    <${Paged} pages=${pages} empty="Nothing is known">${(cards) =>
      html`<${Sections} cards=${cards} entity=${entity} />`}<//>
    ${
      !isRanged() &&
      html`<${Folded} title="Everything that is known" name="items" of=${entity.id} empty="Nothing" />
      <${Folded} title="No longer true" name="ended" of=${entity.id} empty="Nothing" />`
    }
    <${Folded} title="Mentions" name="mentions" of=${entity.id} query=${entity.name} empty="No mentions" />
    <details><summary>Merge, change or forget</summary><${Actions} actions=${entityActions(entity)} /></details>`;
}

function Sections({ cards, entity }) {
  const headings = [...app.source.headings, TOPICS];
  const headingOf = (card) => card.section ?? TOPICS;
  const newest = (a, b) =>
    a.layer === "Event" && b.layer === "Event" ? (b.start ?? "").localeCompare(a.start ?? "") : 0;
  const ordered = cards.toSorted(
    (a, b) => headings.indexOf(headingOf(a)) - headings.indexOf(headingOf(b)) || newest(a, b),
  );
  const line = (card) => {
    const rest =
      card.text?.startsWith(entity.name) && card.text.slice(entity.name.length).match(/^(?:['’]s)? (?!and )(.+)/s);
    return html`<li key=${card.id}>
      <${Link} to=${placeOf(card)} dir="auto">${card.title ?? capital(rest ? rest[1] : card.text)}${
        card.when && html` <small>${card.when}</small>`
      }<${Badges} card=${card} /><//>
    </li>`;
  };
  return html`<div class="sections">
    ${runs(ordered, headingOf).map(
      ([heading, lines]) => html`<section key=${heading}><h2>${heading}</h2><ul>${lines.map(line)}</ul></section>`,
    )}
  </div>`;
}

function PeopleView() {
  return html`<div class="pair">
    <section><h1>People</h1><${List} name="people" empty="Nobody" /></section>
    <section><h1>Places and things</h1><${List} name="things" empty="None" /></section>
  </div>`;
}

function ConversationsView() {
  const month = ([name, cards]) =>
    html`<section key=${cards[0].id}><h2>${name}</h2><${Rows} cards=${cards} /></section>`;
  return html`<h1>Conversations</h1>
    <${Paged} pages=${usePages("episodes", "")} empty="No conversations">${(cards) =>
      runs(cards, (card) => monthName(card.start)).map(month)}<//>`;
}

function TranscriptView() {
  const { id, at } = app.route;
  const { value: thread } = useCard(id);
  const pages = usePages("transcript", id, { limit: 3, at });
  const [end, later] = [useRef(), useRef()];
  later.current = pages.later;
  useLayoutEffect(() => {
    const onScroll = () =>
      end.current.getBoundingClientRect().top < innerHeight * 2 && later.current && later.current();
    addEventListener("scroll", onScroll, { passive: true });
    return () => removeEventListener("scroll", onScroll);
  }, []);
  const conditions = { conversation: thread?.source_id };
  const forget = forgetting("Forget this conversation", conditions, () => inView("conversations"));
  return html`<h1 dir="auto">${thread?.title ?? "Conversation"}</h1>
    ${thread && html`<div class="slight"><${Actions} actions=${[forget]} /></div>`}
    ${pages.earlier && html`<button class="more" onClick=${pages.earlier}>Show earlier</button>`}
    <${Paged} pages=${pages} empty="No messages">${(cards) =>
      cards.map((card) => html`<${Episode} key=${card.id} card=${card} />`)}<//>
    <div ref=${end} />`;
}

function Episode({ card }) {
  const pages = usePages("messages", card.id, { limit: MAX_PAGE });
  const said = (cards) =>
    cards.map(
      (one, at) => html`<${Said} key=${one.id} card=${one} before=${cards[at - 1] ?? { start: card.start }} />`,
    );
  return html`<section class="episode">
    <h2 dir="auto">${card.title !== card.threadTitle && card.title} <small>${dayName(card.start)}</small></h2>
    <${Paged} pages=${pages}>${said}<//>
    ${
      !app.source.live &&
      !isRanged() &&
      pages.total < card.size &&
      html`<p class="quiet">This page holds ${pages.total} of these ${card.size} messages.</p>`
    }
  </section>`;
}

function Said({ card, before }) {
  const [element, sought] = [useRef(), app.route.message === card.id];
  useEffect(() => {
    if (!sought) return;
    element.current?.focus({ preventScroll: true });
    element.current?.scrollIntoView();
  }, [sought]);
  const when = joined(card.start !== before.start && dayName(card.start), card.time) || "Details";
  const hue = [...(card.speaker ?? "")].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 0);
  return html`<article ref=${element} tabindex="-1"
    class="said ${card.role} ${sought ? "sought" : ""} ${card.speaker === before.speaker ? "again" : ""}"
    style="--hue: ${hue}">
    <header>
      <b>${card.speaker}</b> <${Link} to=${placeOf(card)} title="What was drawn from this message">${when}<//>
    </header>
    <${Words} card=${card} query=${sought && app.route.mark} />
  </article>`;
}

function TimelineView() {
  const month = ([name, cards]) => {
    const summary = cards.find((card) => card.layer === "Summary");
    return html`<section key=${name} class="month">
      <h2>${name} ${summary && html`<small><${Link} to=${placeOf(summary)}>The month in brief<//></small>`}</h2>
      <${Rows} cards=${cards.filter((card) => card !== summary)} />
    </section>`;
  };
  return html`<h1>Timeline</h1>
    <${Paged} pages=${usePages("timeline", "", { limit: 60 })} empty="No events">${(cards) =>
      runs(cards, (card) => monthName(card.start)).map(month)}<//>`;
}

function SearchView() {
  const { q = "", only = "" } = app.route;
  const { value, error } = useLoad(
    () => (q.trim() ? app.source.search(q, range(), SEARCHED[only]?.[1]) : []),
    [q, only, range()],
  );
  const choice = ([key, [label]]) =>
    html`<${Link} to=${here({ only: key })} class="chip" aria-current=${key === only}>${label}<//>`;
  return html`<h1 dir="auto">“${q}”</h1>
    <div class="chips">${Object.entries(SEARCHED).map(choice)}</div>
    ${value ? html`<${Rows} cards=${value} query=${q} labelled />` : html`<${Waiting} error=${error} />`}
    ${value?.length === 0 && html`<p class="quiet">Nothing matches${isRanged() ? " in these dates" : ""}.</p>`}`;
}

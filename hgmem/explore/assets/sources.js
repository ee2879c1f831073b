// The two sources of data: what the page holds, and a server. Both give cards, pages of lists, and hits.

const HITS = 50;

function offlineSource({ user, cards, lists, kinds, headings, counts }) {
  const byId = new Map(cards.map((card) => [card.id, card]));
  let index;

  function indexed() {
    const made = new libraries.MiniSearch({
      fields: ["name", "title", "text"],
      extractField: (card, field) => (field === "name" ? [card.name, card.aliases].flat().join(" ") : card[field]),
      tokenize: (text) => text.match(WORD) ?? [],
      processTerm: stemOf,
    });
    made.addAll(cards.filter((card) => !["Profile", "Conversation"].includes(card.layer) && card.kind !== "concept"));
    return made;
  }

  return {
    user,
    kinds,
    headings,
    missing: (counts?.Message ?? 0) - cards.filter((card) => card.layer === "Message").length,
    cards: (ids) => ids.map((id) => byId.get(id)).filter(Boolean),
    list({ name, of = "", from = "", to = "", offset = 0, limit, at }) {
      const found = (lists[`${name}/${of}`] ?? [])
        .map((number) => cards[number])
        .filter((card) => overlaps(card, { from, to }));
      const start =
        offset +
        Math.max(
          found.findIndex((card) => card.id === at),
          0,
        );
      return { cards: found.slice(start, start + limit), offset: start, total: found.length };
    },
    search(query, days, layers) {
      const wanted = (card) => overlaps(card, days) && (!layers || layers.includes(card.layer));
      const found = (index ??= indexed()).search(termsOf(query).join(" "), {
        processTerm: (term) => term,
        prefix: (term) => term.length >= PREFIX,
        weights: { prefix: 0.9 },
        boostDocument: (id) => (byId.get(id).role === "assistant" || byId.get(id).standing ? 0.6 : 1),
        filter: (hit) => wanted(byId.get(hit.id)),
      });
      return found.slice(0, HITS).map((hit) => byId.get(hit.id));
    },
  };
}

async function request(token, path, body) {
  const settings = {
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    cache: "no-store",
  };
  const reply = await fetch(
    `v1/users${path}`,
    body ? { ...settings, method: "POST", body: JSON.stringify(body) } : settings,
  ).catch(() => {
    throw new Error("The server does not answer. Start it again, and reload this page.");
  });
  const found = reply.status === 204 ? null : await reply.json().catch(() => ({ detail: reply.statusText }));
  if (!reply.ok) throw Object.assign(new Error(found.detail), { status: reply.status });
  return found;
}

async function liveSource(token, wanted) {
  const { users, read_only } = await request(token, "");
  const user = users.includes(wanted) ? wanted : (users[0] ?? "default");
  const call = (path, body) => request(token, `/${encodeURIComponent(user)}/${path}`, body);
  const cards = (ids) => (ids.length ? call(`explorer/cards?${new URLSearchParams(ids.map((id) => ["id", id]))}`) : []);
  return {
    ...(await call("explorer")),
    user,
    users,
    live: true,
    writable: !read_only,
    call,
    cards,
    list: (asked) => call(`explorer/list?${address(asked).slice(1)}`),
    async search(query, days, layers) {
      const ask = async (only, rest) => {
        const body = {
          query,
          top_k: HITS,
          as_of: days.to || null,
          layers: only?.map((layer) => layer.toLowerCase()),
          ...rest,
        };
        return only?.length === 0 ? [] : (await call("search", body)).hits;
      };
      // What was stated before the range may still hold in it, so only the log is cut at its start.
      const wanted = layers ?? [...ITEMS, "Message"];
      const [items, log] = [true, false].map((isItem) => wanted.filter((layer) => ITEMS.includes(layer) === isItem));
      const hits = days.from
        ? [...(await ask(items, layers ? {} : { top_k: 5 })), ...(await ask(log, { since: days.from }))]
        : await ask(layers);
      return (await cards(hits.map((hit) => hit.id))).filter((card) => overlaps(card, days));
    },
  };
}

// One card in full, in a dialog over the view.

function Detail({ id }) {
  const dialog = useRef();
  const { value: card, error } = useCard(id);
  const close = () => app.route.open && go(here({ open: "" }));
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement];
    element.showModal();
    return () => (element.close(), opener?.focus({ preventScroll: true }));
  }, []);
  useLayoutEffect(() => dialog.current.querySelector("button").focus(), [id]);
  const Body =
    card && (ITEMS.includes(card.layer) ? ItemDetail : card.layer === "Message" ? MessageDetail : OtherDetail);
  return html`<dialog ref=${dialog}
    aria-label="Details" onCancel=${close} onClick=${(event) => event.target === dialog.current && close()}>
    <div class="sheet">
      <div class="bar">
        <span class="tag ${card?.layer}">${card?.layer}</span><button onClick=${close}>Close</button>
      </div>
      ${card && html`<${Body} key=${id} card=${card} /><p class="quiet">Id: <code>${id}</code></p>`}
      ${card === null && html`<${Absent} />`}
      ${card === undefined && html`<${Waiting} error=${error} />`}
    </div>
  </dialog>`;
}

function Absent() {
  return html`<p class="quiet">
    ${app.source.live ? "This is no longer in the memory." : "This is not in this page."}</p>`;
}

function ItemDetail({ card }) {
  const entities = new Map(
    [card.subject, card.object, ...(card.about ?? [])].filter(Boolean).map((one) => [one.id, one]),
  );
  const pages = usePages("evidence", card.id, { limit: 5, ranged: false });
  return html`<h2 dir="auto">${card.text}</h2>
    <p class="quiet">${caption(card)}<${Badges} card=${card} /></p>
    <div class="chips">${[...entities.values()].map((entity) => html`<${Chip} entity=${entity} />`)}</div>
    <${Actions} actions=${itemActions(card)} />
    <h3>Evidence</h3>
    <${Paged} pages=${pages}>${(cards) =>
      cards.map(
        (message) => html`<${Evidence} key=${message.id} card=${message} quote=${card.quotes[message.id]} />`,
      )}<//>
    ${pages.total === 0 && html`<${Absent} />`}
    ${app.source.live && html`<${History} id=${card.id} />`}`;
}

function Evidence({ card, quote }) {
  return html`<blockquote>
    <p class="words" dir="auto"><${Marked} text=${card.text} quote=${quote} short /></p>
    <small>${caption(card)} · <${Link} to=${here({ open: card.id })}>Open the message<//>
      <${InConversation} card=${card} /></small>
  </blockquote>`;
}

function InConversation({ card }) {
  const { value: episode } = useCard(card.episode);
  if (!episode || app.route.message === card.id) return null;
  const days = overlaps(card, range()) ? {} : { from: "", to: "" };
  const place = { ...placeOf(episode), ...days, message: card.id, mark: app.route.q };
  return html` · <${Link} to=${place}>Read in the conversation<//>`;
}

function History({ id }) {
  const { value } = useLoad(() => app.source.call(`memories/${id}/history`), [id]);
  const changes = value?.entries.filter((entry) => entry.action !== "repeated") ?? [];
  if (changes.length < 2) return null;
  return html`<h3>History</h3>
    <ol class="history">
      ${changes
        .slice(-30)
        .map(
          ({ at, action, text }) => html`<li><small>${joined(dayName(at?.slice(0, 10)), action)}</small> ${text}</li>`,
        )}
    </ol>`;
}

function MessageDetail({ card }) {
  const { cards: found } = usePages("findings", card.id, { limit: MAX_PAGE, ranged: false });
  const keys = Object.entries({ agent: card.agent, ...card.metadata }).filter(([, value]) => value !== undefined);
  return html`<p class="quiet">${caption(card)}<${InConversation} card=${card} /></p>
    <${Words} card=${card} query=${app.route.q} />
    <p class="quiet">${joined(...keys.map(([key, value]) => `${key}: ${value}`))}</p>
    <${Actions} actions=${[forgetting("Forget", { message: card.id }, () => here({ open: "" }))]} />
    ${found?.length > 0 && html`<h3>Drawn from it</h3><${Rows} cards=${found} labelled />`}`;
}

function OtherDetail({ card }) {
  const list = { Summary: "parts", Entity: "items" }[card.layer];
  return html`<h2 dir="auto">${card.title ?? card.name}</h2>
    <p class="quiet">${caption(card)}</p>
    <p class="words" dir="auto">${card.text}</p>
    ${list && html`<${List} name=${list} of=${card.id} />`}`;
}

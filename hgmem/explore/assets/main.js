// The frame around the views, and starting up.

const VIEWS = {
  profile: () => html`<${WithEntity} View=${ProfileView} />`,
  people: PeopleView,
  conversations: ConversationsView,
  timeline: TimelineView,
  graph: () => html`<${WithEntity} View=${GraphView} />`,
  transcript: TranscriptView,
  search: SearchView,
  ...(held ? {} : { cypher: CypherView }),
};
const TABS = ["profile", "people", "conversations", "timeline", "graph", "cypher"].filter((name) => name in VIEWS);

function App() {
  const { route, source } = app;
  const view = Object.hasOwn(VIEWS, route.view) ? route.view : "profile";
  const tab = view === "transcript" ? "conversations" : view === "profile" && route.id ? "people" : view;
  const main = useRef();
  useEffect(() => {
    document.title = `${capital(view)} · ${source.user} · hgmem`;
    // The link that led here has gone, and a keyboard would start again from the top.
    if (app.revisited && document.activeElement === document.body) main.current?.focus({ preventScroll: true });
    app.revisited = true;
  }, [view, route.id]);
  const body = held?.picture
    ? html`<${Picture} ...${held.picture} />`
    : html`<${Header} tab=${tab} />
        <main ref=${main} tabindex="-1" class="view-${view}"><${VIEWS[view]} key=${source.user} /></main>
        ${
          source.missing > 0 &&
          html`<footer>
          This page leaves out ${counted(source.missing, "message")}. <code>hgmem explore --live</code> has them all.
        </footer>`
        }`;
  return html`${body}${route.open && html`<${Detail} id=${route.open} />`}<div role="status">${
    app.notice && html`<${Notice} ...${app.notice} />`
  }</div>`;
}

function Header({ tab }) {
  const { route, source } = app;
  const [typed, setTyped] = useState(route.q ?? "");
  useEffect(() => setTyped(route.q ?? ""), [route.q]);
  const search = (event) => {
    event.preventDefault();
    if (typed.trim()) go(inView("search", { q: typed, only: route.only }));
  };
  const day = (name, label) =>
    html`<label>${label} <${DayInput}
      value=${route[name] ?? ""} onChange=${(value) => go(here({ [name]: value }), { replace: true })} /></label>`;
  return html`<header class="top">
    <div class="brand">
      <b>hgmem</b>
      ${
        source.users?.length > 1
          ? html`<select aria-label="User"
            value=${source.user} onChange=${(event) => (location.hash = address({ user: event.target.value }))}>
            ${source.users.map((user) => html`<option value=${user}>${user}</option>`)}
          </select>`
          : html`<span>${source.user}</span>`
      }
    </div>
    <form role="search" onSubmit=${search}>
      <input type="search"
        aria-label="Search" placeholder="Search" value=${typed} onInput=${(event) => setTyped(event.target.value)} />
    </form>
    <nav>${TABS.map(
      (name) => html`<${Link} to=${inView(name)} aria-current=${name === tab && "page"}>${capital(name)}<//>`,
    )}</nav>
    <div class="range ${isRanged() ? "set" : ""}">
      ${day("from", "From")} ${day("to", "to")}
      ${isRanged() && html`<button onClick=${() => go(here({ from: "", to: "" }))}>Clear</button>`}
    </div>
  </header>`;
}

/** Left to the browser while it is typed in, since a half-written date has no value. */
function DayInput({ value, onChange }) {
  const input = useRef();
  useLayoutEffect(() => void (input.current.value !== value && (input.current.value = value)), [value]);
  return html`<input ref=${input} type="date" max="9999-12-31" onChange=${(event) => onChange(event.target.value)} />`;
}

function Notice({ text, undo }) {
  const dismiss = () => ((app.notice = null), app.redraw());
  useEffect(() => {
    const timer = setTimeout(dismiss, undo ? 20_000 : 6000);
    return () => clearTimeout(timer);
  }, [app.notice]);
  return html`<div class="notice">${text} ${
    undo && html`<button onClick=${() => perform(undo).catch(complain)}>Undo</button>`
  }</div>`;
}

function SignIn({ error }) {
  const refused = new Error("The server does not know that token.");
  const submit = (event) => {
    event.preventDefault();
    sessionStorage.token = event.target.elements.token.value.trim();
    start();
  };
  return html`<main><form class="action" onSubmit=${submit}>
    <h1>hgmem</h1>
    <label>The server's token <input name="token" type="password" required autofocus /></label>
    ${error && html`<${Waiting} error=${error.status === 401 ? refused : error} />`}
    <div class="actions"><button class="primary">Open</button></div>
  </form></main>`;
}

async function start() {
  const [root, { token, ...route }] = [document.getElementById("app"), readRoute()];
  if (token && !held) {
    sessionStorage.token = token;
    history.replaceState(null, "", address(route));
  }
  try {
    if (!held && !sessionStorage.token) return render(html`<${SignIn} />`, root);
    if (held) app.source ??= offlineSource(held);
    else if (token || !app.source || route.user !== app.route.user)
      app.source = await liveSource(sessionStorage.token, route.user);
  } catch (error) {
    return render(html`<${SignIn} error=${error} />`, root);
  }
  app.route = route;
  app.redraw = () => render(html`<${App} key=${app.source.user} />`, root);
  app.redraw();
}

addEventListener("popstate", start);
start();

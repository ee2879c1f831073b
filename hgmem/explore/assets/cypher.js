// The Cypher box, which needs a server.

const ROWS_SHOWN = 500;
const EXAMPLE = "MATCH (me {owner: true})-[r]->(e:Entity) RETURN type(r), e.name";
const CARD_ID = /^(msg|ent|evt|fct|prf|epi|sum)_[0-9a-f]{20}$/;

function CypherView() {
  const { query = "", parameters = "" } = app.route;
  const { cookbook } = app.source;
  const [typed, setTyped] = useState({ query, parameters });
  useEffect(() => setTyped({ query, parameters }), [query, parameters]);
  const { value, error } = useLoad(
    () => query && app.source.call("cypher", { query, parameters: JSON.parse(parameters || "{}") }),
    [query, parameters],
  );
  const run = (event) => {
    event.preventDefault();
    app.revision += 1;
    go(here(typed));
  };
  const pick = (event) => {
    const recipe = cookbook[event.target.value];
    if (recipe)
      go(
        here({
          query: recipe.query,
          parameters: Object.keys(recipe.defaults).length ? JSON.stringify(recipe.defaults) : "",
        }),
      );
  };
  const bound = (name) => ({
    value: typed[name],
    spellcheck: false,
    onInput: (event) => setTyped({ ...typed, [name]: event.target.value }),
  });
  const [chosen = "", recipe] = Object.entries(cookbook).find(([, one]) => one.query === query) ?? [];
  return html`<h1>Cypher</h1>
    <form class="cypher"
      onSubmit=${run} onKeyDown=${(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run(event)}>
      <label>From the cookbook
        <select value=${chosen} onChange=${pick}>
          <option value="">Choose a query</option>
          ${Object.keys(cookbook).map(
            (name) => html`<option value=${name}>${capital(name.replaceAll("_", " "))}</option>`,
          )}
        </select>
      </label>
      <p class="quiet">${recipe?.description ?? "A query can only read, and sees this user alone."}
        ${isRanged() && " The dates above do not apply to it."}</p>
      <label>Query <textarea rows="8" required placeholder=${EXAMPLE} ...${bound("query")} /></label>
      <label>Parameters, as JSON <input ...${bound("parameters")} /></label>
      <div class="actions"><button class="primary">Run</button></div>
    </form>
    ${query && (value ? html`<${Table} ...${value} />` : html`<${Waiting} error=${error} />`)}`;
}

function Table({ columns, rows }) {
  return html`<p class="quiet">
    ${counted(rows.length, "row")}${rows.length > ROWS_SHOWN && `, of which these are the first ${ROWS_SHOWN}`}</p>
    <div class="table" tabindex="0">
      <table>
        <thead><tr>${columns.map((name) => html`<th>${name}</th>`)}</tr></thead>
        <tbody>${rows
          .slice(0, ROWS_SHOWN)
          .map((row) => html`<tr>${row.map((value) => html`<td><${Cell} value=${value} /></td>`)}</tr>`)}</tbody>
      </table>
    </div>`;
}

function Cell({ value }) {
  const id = value?.id ?? value;
  if (typeof id === "string" && CARD_ID.test(id))
    return html`<${Link} to=${here({ open: id })}>
      ${snippet(String(value.name ?? value.title ?? value.text ?? id), {})}<//>`;
  if (Array.isArray(value))
    return value.slice(0, 100).map((one, at) => html`${at > 0 && ", "}<${Cell} value=${one} />${at === 99 && "…"}`);
  if (typeof value === "string") return value.replace(/^(\d{4}-\d\d-\d\d)T(\d\d:\d\d):[\d.]+Z$/, "$1 $2 UTC");
  return value === null ? "" : JSON.stringify(value);
}

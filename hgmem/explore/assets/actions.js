// Corrections. Each is a request to the server, or, where the page cannot write, the command that does the same.

function quoted(word) {
  if (/^[\w@%+:,./-]+$/.test(word)) return word;
  // A control character would act on the terminal that it is pasted into.
  const control = (found) => `'$'\\x${found.charCodeAt(0).toString(16).padStart(2, "0")}''`;
  return `'${word.replaceAll("'", "'\\''").replace(/[\0-\x1f\x7f]/g, control)}'`;
}

function commandOf(name, words, flags = {}) {
  const given = Object.entries({ ...flags, user: app.source.user }).filter(([, value]) => value);
  const options = given.map(([flag, value]) => (value === true ? `--${flag}` : `--${flag}=${quoted(value)}`));
  const dashed = words.some((word) => word.startsWith("-"));
  return [
    "hgmem",
    name,
    ...(dashed ? [...options, "--", ...words.map(quoted)] : [...words.map(quoted), ...options]),
  ].join(" ");
}

function itemActions(card) {
  const [path, pinned, old] = [`memories/${card.id}`, card.correction === "pinned", card.value ?? card.target];
  const release = {
    label: "Undo",
    path: `${path}/pin`,
    body: () => ({ pinned: false }),
    command: () => commandOf("pin", [card.id], { undo: true }),
    done: "Undone.",
  };
  if (card.standing === "retracted") return [{ ...release, label: "Restore" }];
  const fields = {
    Fact: [{ name: "value", label: "The right value", value: old }],
    Preference: [
      { name: "value", label: "What it is about", value: old },
      { name: "polarity", label: "Feeling", value: card.polarity, choices: ["like", "dislike"] },
    ],
    Event: [
      { name: "value", label: "What happened, if this has it wrong" },
      { name: "on", label: "The right date", type: "date" },
    ],
  }[card.layer];
  return [
    {
      label: "Correct",
      fields,
      path: `${path}/correct`,
      body: (values) => values,
      command: (values) => commandOf("correct", [card.id], values),
      done: "Corrected.",
      next: ({ id }) => here({ open: id }),
    },
    {
      label: "Retract",
      note: "Say that this was never true. Its messages stay.",
      path: `${path}/retract`,
      body: () => ({}),
      command: () => commandOf("retract", [card.id]),
      done: "Retracted.",
      next: () => here({ open: "" }),
      undo: release,
    },
    pinned
      ? { ...release, label: "Unpin", done: "Unpinned." }
      : {
          label: "Pin",
          path: `${path}/pin`,
          body: () => ({}),
          command: () => commandOf("pin", [card.id]),
          done: "Pinned.",
        },
    forgetting("Forget", { message: card.id }, () => here({ open: "" })),
  ];
}

function entityActions({ id, name, kind, owner, messages }) {
  const unmerge = (entity) => ({
    label: "Undo merges",
    note: "Part all that you merged into this.",
    path: "unmerge",
    body: () => ({ entity }),
    command: () => commandOf("unmerge", [entity]),
    done: "Parted again.",
  });
  return [
    {
      label: "Merge",
      fields: [{ name: "into", label: "This is the same as (a name)", required: true }],
      path: "merge",
      body: ({ into }) => ({ entity: id, into }),
      command: ({ into = "NAME" }) => commandOf("merge", [id, into]),
      done: "Merged.",
      next: () => inView("people"),
      undo: unmerge(name),
    },
    unmerge(id),
    {
      label: "Change kind",
      fields: [{ name: "kind", label: "It is a", value: kind, choices: app.source.kinds }],
      path: "kind",
      body: (values) => ({ entity: id, ...values }),
      command: (values) => commandOf("set-kind", [id, values.kind]),
      done: "Changed.",
    },
    ...(messages && !owner && kind === "person"
      ? [
          {
            label: "This is me",
            note: "Make this speaker the owner, in place of any other.",
            path: "owner",
            body: () => ({ speaker: name }),
            command: () => commandOf("owner", [name]),
            done: "The owner is set.",
            next: () => inView("profile"),
          },
        ]
      : []),
    forgetting("Forget", { entity: name }, () => inView("people")),
  ];
}

function forgetting(label, conditions, next) {
  const note = "This erases the messages for good, with all that was drawn from them.";
  return {
    label,
    note,
    erases: true,
    path: "forget",
    body: () => conditions,
    command: () => commandOf("forget", [], { ...conditions, "dry-run": true }),
    done: "Erased.",
    next,
  };
}

async function perform(action, values) {
  const result = await app.source.call(action.path, action.body(values));
  app.revision += 1;
  app.notice = { text: action.done, undo: action.undo };
  go(action.next?.(result) ?? app.route, { replace: true });
}

function Actions({ actions }) {
  const [label, setLabel] = useState();
  const chosen = actions.find((action) => action.label === label);
  const choose = (action) => {
    const atOnce = app.source.writable && !action.fields && !action.note;
    if (atOnce) perform(action).catch(complain);
    setLabel(atOnce || action === chosen ? undefined : action.label);
  };
  return html`<div class="actions">
      ${actions.map(
        (action) =>
          html`<button aria-expanded=${action === chosen} onClick=${() => choose(action)}>${action.label}</button>`,
      )}
    </div>
    ${chosen && html`<${ActionForm} key=${label} action=${chosen} close=${() => setLabel()} />`}`;
}

function complain(error) {
  app.notice = { text: error.message };
  app.redraw();
}

function ActionForm({ action, close }) {
  const { fields = [], erases } = action;
  const { writable } = app.source;
  const [typed, setTyped] = useState(Object.fromEntries(fields.map((field) => [field.name, field.value ?? ""])));
  const [state, setState] = useState({});
  const values = Object.fromEntries(Object.entries(typed).filter(([, value]) => value));
  const preview = useLoad(
    () => writable && erases && app.source.call("forget", { ...action.body(), dry_run: true }),
    [],
  );
  const submit = (event) => {
    event.preventDefault();
    if (!writable) return;
    setState({ busy: true });
    perform(action, values).then(close, (error) => setState({ error }));
  };
  const input = ({ name, label, choices, type, required }) => {
    const common = { value: typed[name], onInput: (event) => setTyped({ ...typed, [name]: event.target.value }) };
    const options = choices?.map((choice) => html`<option>${choice}</option>`);
    return html`<label>${label} ${
      options
        ? html`<select ...${common}>${options}</select>`
        : html`<input type=${type} required=${required} ...${common} />`
    }</label>`;
  };
  return html`<form class="action" onSubmit=${submit}>
    ${action.note && html`<p>${action.note}</p>`} ${fields.map(input)}
    ${
      writable &&
      erases &&
      (preview.value ? html`<${Preview} ...${preview.value} />` : html`<${Waiting} error=${preview.error} />`)
    }
    ${state.error && html`<${Waiting} error=${state.error} />`}
    ${
      writable
        ? html`<div class="actions">
          <button class=${erases ? "danger" : "primary"} disabled=${state.busy || (erases && !preview.value?.count)}>
            ${erases ? `Erase ${counted(preview.value?.count ?? 0, "message")}` : "Confirm"}
          </button>
          <button type="button" onClick=${close}>Cancel</button>
        </div>`
        : html`<${Command} text=${action.command(values)} erases=${erases} />`
    }
  </form>`;
}

function Preview({ count, messages, removed }) {
  const drawn = ITEMS.filter((layer) => removed[layer] > 0).map((layer) =>
    counted(removed[layer], layer.toLowerCase()),
  );
  return html`<ul class="preview" tabindex="0" aria-label="What would be erased">
      ${messages.map(({ speaker, text }) => html`<li><b>${speaker}:</b> ${snippet(text, {})}</li>`)}
      ${count > messages.length && html`<li>and ${counted(count - messages.length, "other")}</li>`}
    </ul>
    ${drawn.length > 0 && html`<p>Also ${drawn.join(", ")}.</p>`}`;
}

function Command({ text, erases }) {
  const [code, [copied, setCopied]] = [useRef(), useState()];
  const copy = () => {
    getSelection().selectAllChildren(code.current); // for Ctrl-C, where the clipboard is not allowed
    navigator.clipboard?.writeText(text).then(
      () => setCopied(text),
      () => {},
    );
  };
  return html`<div class="command">
      <code ref=${code}>${text}</code>
      <button type="button" onClick=${copy}>${copied === text ? "Copied" : "Copy"}</button>
    </div>
    <p class="quiet">This page cannot change the memory. Run that with your <code>--db</code>${
      erases ? html`, and then again without <code>--dry-run</code>` : ""
    }.</p>`;
}

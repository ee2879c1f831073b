// The page's state, which lives in its address so that Back and reload keep it, and what every view uses.

const { h, render, useEffect, useLayoutEffect, useRef, useState } = libraries;
const html = libraries.htm.bind(h);
const { held, stopWords } = JSON.parse(document.getElementById("data").textContent);
const ITEMS = ["Fact", "Preference", "Event"];

const app = { source: null, route: {}, revision: 0, notice: null, redraw() {} };

const readRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const address = (route) => `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;
const here = (changes) => ({ ...app.route, ...changes });
const inView = (view, rest) => ({ view, user: app.route.user, from: app.route.from, to: app.route.to, ...rest });
const range = () => ({ from: app.route.from ?? "", to: app.route.to ?? "" });
const isRanged = () => Boolean(app.route.from || app.route.to);
const overlaps = (card, { from, to }) => !(to && card.start > to) && !(card.end && card.end < from);

function go(route, { replace = false } = {}) {
  const moved = ["view", "id", "at", "q"].some((key) => route[key] !== app.route[key]);
  // A notebook's frame has no address of its own.
  if (!held?.picture) history[replace ? "replaceState" : "pushState"](null, "", address(route));
  app.route = route;
  app.redraw();
  if (moved) scrollTo(0, 0);
}

function Link({ to, children, ...rest }) {
  const follow = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(to);
  };
  return html`<a href=${address(to)} onClick=${follow} ...${rest}>${children}</a>`;
}

/** Where a click on a card leads. */
function placeOf(card) {
  if (held?.picture) return here({ open: card.id });
  if (card.layer === "Episode") return inView("transcript", { id: card.thread, at: card.id });
  if (card.layer === "Conversation") return inView("transcript", { id: card.id });
  if (card.layer === "Profile") return inView("profile", { id: card.subject?.id });
  return card.name === undefined ? here({ open: card.id }) : inView("profile", { id: card.id });
}

/** Runs `load` when the keys change, and again after a correction, when the old value stays until the new is in. */
function useLoad(load, keys) {
  const key = JSON.stringify(keys);
  const [state, setState] = useState({});
  useEffect(() => {
    let wanted = true;
    Promise.resolve()
      .then(load)
      .then((value) => wanted && setState({ key, value }))
      .catch((error) => wanted && setState({ key, error }));
    return () => (wanted = false);
  }, [key, app.revision]);
  return state.key === key ? state : {};
}

const useCard = (id) => useLoad(async () => (id && (await app.source.cards([id]))[0]) || null, [id]);

function Waiting({ error }) {
  return error
    ? html`<p class="error" role="alert">${error.message}</p>`
    : html`<p class="quiet" aria-busy="true">Loading…</p>`;
}

const dates = (parts) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", year: "numeric", ...parts });
const [DAY, MONTH] = [dates({ day: "numeric", month: "short" }), dates({ month: "long" })];
const dayName = (day) => (day ? DAY.format(new Date(day)) : "");
const monthName = (day) => (day ? MONTH.format(new Date(day)) : "Undated");
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

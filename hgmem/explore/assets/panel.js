// The side panel: all of one node, and its evidence. Stored words only ever become text nodes.

const LISTED = 30;
const panel = document.getElementById("panel");

function element(tag, className, ...content) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content.filter(Boolean));
  return made;
}

function coloured(made, node) {
  made.style.setProperty("--colour", colourOf(node));
  return made;
}

// The message around the sentence that is the evidence, with that sentence marked.
function quoted(text, quote) {
  const at = text.indexOf(quote);
  if (at < 0) return [element("mark", "", quote)];
  const [from, to] = [Math.max(0, at - 200), at + quote.length + 200];
  const after = text.slice(at + quote.length, to) + (to < text.length ? "…" : "");
  return [(from ? "…" : "") + text.slice(from, at), element("mark", "", quote), after];
}

function entry(node, quote, go) {
  const words = quote ? quoted(node.text || "", quote) : [clipped(node.title || node.text || "", 280)];
  const small = node.members ? count(children(node).length) : byline(node);
  const button = element("button", "entry", element("span", "words", ...words), element("span", "quiet", small));
  button.addEventListener("click", () => go(node));
  return coloured(button, node);
}

// Profiles and summaries have headings and bullets. No other Markdown is honoured.
function body(node) {
  if (!["Profile", "Summary"].includes(node.layer)) return [element("p", "words", node.text)];
  return node.text.split("\n").filter(Boolean).map((line) => {
    if (line.startsWith("## ")) return element("h3", "", line.slice(3));
    return line.startsWith("- ") ? element("p", "point", line.slice(2)) : element("p", "", line);
  });
}

function sections(node) {
  if (node.members) return { "In this branch": children(node) };
  if (isItem(node)) {
    return {
      Evidence: sorted(outward(node, "EVIDENCE"), oldest),
      Replaces: outward(node, "SUPERSEDES"),
      "Replaced by": inward(node, "SUPERSEDES"),
      About: sorted([...outward(node, "SUBJECT"), ...outward(node, "ABOUT")].filter((one) => !one.owner), byRank),
    };
  }
  return {
    Profile: () => ({ "Draws on": outward(node, "DRAWS_ON") }),
    Summary: () => ({ Episodes: children(node), Evidence: sorted(outward(node, "QUOTES"), oldest) }),
    Episode: () => ({ Messages: below(node), "Part of": inward(node, "SUMMARIZES") }),
    Entity: () => ({ Known: children(node).filter((one) => !one.members), Mentions: mentionsOf(node).filter(inRange) }),
    Message: () => ({
      "Evidence for": inward(node, "EVIDENCE"),
      Episode: outward(node, "PART_OF"),
      "Message before": inward(node, "NEXT"),
      "Message after": outward(node, "NEXT"),
      Mentions: sorted(outward(node, "MENTIONS"), byRank),
    }),
  }[node.layer]?.() ?? {};
}

function gaps(node) {
  const missing = (node.evidence || 0) - outward(node, "EVIDENCE").length;
  const held = outward(node, "SUMMARIZES").length;
  return [
    node.episodes > held && `This page holds ${count(held)} of its ${count(node.episodes)} episodes.`,
    node.cut && `The last ${count(node.cut)} characters are not in this page.`,
    missing > 0 && `This page lacks ${count(missing)} of the ${count(node.evidence)} messages behind it.`,
    node.partial && "Not all of this episode's messages are in this page.",
    node.members && !children(node).length && "Nothing in this page matches.",
  ].filter(Boolean);
}

// `go` is called with a node that the reader picks. `action` is the label and handler of a button, if any.
function describe(node, go, action) {
  const tags = node.members ? [] : [node.layer, node.kind, node.predicate, node.polarity, node.status];
  tags.push(node.pinned && "pinned", node.standing);
  const heading = node.title || (isItem(node) ? node.text : node.speaker);
  const details = [
    when(node),
    node.confidence && `confidence ${node.confidence.toFixed(2)}`,
    node.agent && `stored by ${node.agent}`,
    node.aliases && `also ${node.aliases.join(", ")}`,
  ];
  const parts = [
    coloured(element("div", "", ...tags.filter(Boolean).map((tag) => element("span", "tag", tag))), node),
    element("h2", "", heading),
    element("p", "quiet", details.filter(Boolean).join(" · ")),
    ...(node.text && !isItem(node) ? body(node) : []),
    ...gaps(node).map((text) => element("p", "quiet", text)),
  ];
  const quotes = new Map(node.links.filter((link) => link.out && link.quote).map((link) => [link.node, link.quote]));
  for (const [title, nodes] of Object.entries(sections(node)).filter(([, nodes]) => nodes.length)) {
    const list = element("section", "", element("h3", "", title));
    const more = element("button", "action");
    const extend = () => {
      const from = list.querySelectorAll(".entry").length;
      const left = nodes.length - from - LISTED;
      list.append(...nodes.slice(from, from + LISTED).map((other) => entry(other, quotes.get(other), go)), more);
      Object.assign(more, { textContent: `${count(left)} more…`, hidden: left <= 0 });
    };
    more.addEventListener("click", extend);
    extend();
    parts.push(list);
  }
  if (action) {
    parts.push(element("button", "action", action.label));
    parts.at(-1).addEventListener("click", action.run);
  }
  if (!node.members) parts.push(element("p", "quiet", [node.id, node.source_id].filter(Boolean).join(" · ")));
  panel.replaceChildren(...parts);
  panel.scrollTop = 0;
}

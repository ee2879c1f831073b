// Words: matching them by their stems, marking them, and Markdown. A user's text never becomes markup.

const STOP = new Set(stopWords);
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{N}\p{M}])+/gu;
const ENDING = /(?<=\p{L})['’]\p{L}{1,2}(?!\p{L})/gu; // such as 's
const PREFIX = 6; // a stem this long also matches those that begin with it
const SNIPPET = 280;

const stems = new Map();
const folded = (word) =>
  word
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

function stemOf(word) {
  if (!stems.has(word)) stems.set(word, libraries.stemmer(folded(word)).replace(/(?<=.{5})i$/, ""));
  return stems.get(word);
}

function termsOf(query) {
  const words = query.replace(ENDING, "").match(WORD) ?? [];
  const telling = words.filter((word) => !STOP.has(folded(word)));
  return [...new Set((telling.length ? telling : words).map(stemOf))];
}

/** The [start, end] of each place where the text has the quote, or else a word of the query. */
function matches(text, { query, quote }) {
  const at = quote ? text.indexOf(quote) : -1;
  if (at >= 0) return [[at, at + quote.length]];
  const terms = query ? termsOf(query) : [];
  const fits = (stem) => terms.some((term) => (term.length >= PREFIX ? stem.startsWith(term) : stem === term));
  const words = terms.length ? [...text.matchAll(WORD)] : [];
  return words.filter(([word]) => fits(stemOf(word))).map((found) => [found.index, found.index + found[0].length]);
}

function pieces(text, spans, mark) {
  const before = (number) => text.slice(spans[number - 1]?.[1] ?? 0, spans[number]?.[0]);
  return [...spans.flatMap((span, number) => [before(number), mark(text.slice(...span))]), before(spans.length)];
}

/** The stretch of a long text that has most of what is sought. */
function snippet(text, sought) {
  if (text.length <= SNIPPET * 1.3) return text;
  const spans = matches(text, sought).slice(0, 200);
  const near = ([start]) => spans.filter(([at]) => at >= start && at < start + SNIPPET - 60);
  const worth = (span) => new Set(near(span).map((one) => stemOf(text.slice(...one)))).size;
  const [start, end] = spans.reduce((best, span) => (worth(span) > worth(best) ? span : best), spans[0] ?? [0, 0]);
  const from = start > 60 ? Math.min(text.indexOf(" ", start - 60) + 1 || start, start) : 0;
  const to = Math.max(from + SNIPPET, end);
  const cut =
    to < text.length ? `${text.slice(from, end)}${text.slice(end, to).replace(/\s\S{0,20}$/, "")}…` : text.slice(from);
  return (from ? "…" : "") + cut;
}

function Marked({ text = "", short, ...sought }) {
  const shown = short ? snippet(text, sought) : text;
  return pieces(shown, matches(shown, sought), (words) => html`<mark>${words}</mark>`);
}

const markdown = libraries.markdownIt({ html: false, breaks: true }).disable("image");
markdown.validateLink = (url) => /^(https?|mailto):/i.test(url);

// People who text each other do not write Markdown.
const isMarkdown = (card) => card.layer === "Message" && card.role !== "person" && card.role !== "tool";

/** A card's words with no formatting, for a snippet. */
function plainText(card) {
  const words = (token) =>
    token.children?.map((part) => (part.type.endsWith("break") ? " " : part.content)).join("") ?? token.content;
  return isMarkdown(card) ? markdown.parse(card.text, {}).map(words).filter(Boolean).join(" ") : card.text;
}

function Markdown({ text, query }) {
  const box = useRef();
  useLayoutEffect(() => {
    box.current.innerHTML = markdown.render(text);
    for (const link of box.current.querySelectorAll("a"))
      Object.assign(link, { target: "_blank", rel: "noreferrer", title: link.href });
    const [walker, leaves] = [document.createTreeWalker(box.current, NodeFilter.SHOW_TEXT), []];
    while (query && walker.nextNode()) leaves.push(walker.currentNode);
    const mark = (words) => Object.assign(document.createElement("mark"), { textContent: words });
    for (const leaf of leaves) leaf.replaceWith(...pieces(leaf.data, matches(leaf.data, { query }), mark));
  }, [text, query]);
  return html`<div class="markdown" dir="auto" ref=${box} />`;
}

function Words({ card, query }) {
  if (isMarkdown(card)) return html`<${Markdown} text=${card.text} query=${query} />`;
  return html`<p class="words" dir="auto"><${Marked} text=${card.text} query=${query} /></p>`;
}

// The memory that the page holds, and what opens beneath each node.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const PLURAL = {
  Profile: "Profiles", Summary: "Summaries", Episode: "Episodes", Fact: "Facts", Preference: "Preferences",
  Event: "Events", Entity: "Entities", Message: "Messages",
};
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

const byId = new Map(data.nodes.map((node) => [node.id, Object.assign(node, { links: [] })]));
for (const [start, type, end, quote] of data.edges) {
  data.nodes[start].links.push({ type, out: true, node: data.nodes[end], quote });
  data.nodes[end].links.push({ type, out: false, node: data.nodes[start], quote });
}

const range = { from: "", to: "" };

const colourOf = (node) => data.colours[node.layer] || data.colours.Message;
const isItem = (node) => ["Fact", "Preference", "Event"].includes(node.layer);
const layer = (name) => data.nodes.filter((node) => node.layer === name);
const ends = (node, type, out) => node.links.filter((l) => l.type === type && l.out === out).map((l) => l.node);
const outward = (node, type) => ends(node, type, true);
const inward = (node, type) => ends(node, type, false);
const count = (number) => number.toLocaleString("en");

const byRank = (a, b) => !!a.standing - !!b.standing || (b.rank || 0) - (a.rank || 0);
const oldest = (a, b) => (a.start || "").localeCompare(b.start || "") || (a.rank || 0) - (b.rank || 0);
const newest = (a, b) => oldest(b, a);
const sorted = (nodes, order) => [...new Set(nodes)].sort(order);

function clipped(text, length) {
  const letters = [...text.slice(0, length * 4).replace(/\s+/g, " ").trim()];
  return letters.length > length ? letters.slice(0, length - 1).join("").trimEnd() + "…" : letters.join("");
}

function dayName(day) {
  const [year, month, date] = day.split("-").map(Number);
  return `${date} ${MONTHS[month - 1]} ${year}`;
}

function when({ start, end, kind, standing }) {
  if (!start || kind === "month") return "";
  if (!end) return `${standing ? "from" : "since"} ${dayName(start)}`;
  return start === end ? dayName(start) : `${dayName(start)} – ${dayName(end)}`;
}

// The small print of a node: who spoke, when, and whether it still holds.
function byline(node) {
  const kind = node.layer === "Entity" ? node.kind : node.status === "planned" && "planned";
  const profile = node.layer === "Profile" && !node.members && "profile";
  const state = node.partial ? "messages left out" : node.standing;
  return [node.speaker && clipped(node.speaker, 24), kind, profile, when(node), state].filter(Boolean).join(" · ");
}

// What has no date is always in range.
function inRange({ start, end }) {
  return !(range.to && start && start > range.to) && !(range.from && end && end < range.from);
}

// A group is a branch of the tree, not a node of the memory.
function group(title, layerName, members) {
  return { id: title, title, layer: layerName, members, links: [] };
}

function profileGroups(profile) {
  const [person] = outward(profile, "DESCRIBES");
  const items = sorted(person ? inward(person, "SUBJECT") : [], byRank);
  const held = (name) => items.filter((item) => item.layer === name && !item.standing);
  const rules = held("Preference").filter((item) => item.kind !== "taste");
  const tastes = held("Preference").filter((item) => item.kind === "taste");
  return [
    group("Facts", "Fact", held("Fact")),
    group("Constraints and instructions", "Preference", rules),
    group("Likes", "Preference", tastes.filter((item) => item.polarity !== "dislike")),
    group("Dislikes", "Preference", tastes.filter((item) => item.polarity === "dislike")),
    group("Events", "Event", sorted(held("Event"), newest)),
    group("No longer true", "Fact", items.filter((item) => item.standing && item.standing !== "uncertain")),
    ...(person?.owner ? wholeMemory(profile) : [group("Mentions", "Message", person ? mentionsOf(person) : [])]),
  ];
}

function wholeMemory(ownProfile) {
  const summaries = layer("Summary");
  const entities = sorted(layer("Entity").filter((node) => !node.owner && node.kind !== "assistant"), byRank);
  const isPerson = (node) => ["person", "pet"].includes(node.kind);
  const size = (node) => node.episodes || 0;
  const unsummarised = layer("Episode").filter((node) => !inward(node, "SUMMARIZES").length);
  return [
    group("Profiles", "Profile", ownProfile ? [] : layer("Profile")),
    group("People", "Entity", entities.filter(isPerson)),
    group("Places and things", "Entity", entities.filter((node) => !isPerson(node))),
    group("Topics", "Summary", sorted(summaries.filter((node) => node.kind === "topic"), (a, b) => size(b) - size(a))),
    group("Months", "Summary", sorted(summaries.filter((node) => node.kind === "month"), newest)),
    group("Other episodes", "Episode", sorted(unsummarised, newest)),
  ];
}

const mentionsOf = (entity) => sorted(inward(entity, "MENTIONS"), newest);

function below(node) {
  if (node.members) return node.members;
  if (isItem(node)) return [...sorted(outward(node, "EVIDENCE"), oldest), ...outward(node, "SUPERSEDES")];
  switch (node.layer) {
    case "Profile":
      return profileGroups(node);
    case "Summary":
      return sorted(outward(node, "SUMMARIZES"), (a, b) => !!a.partial - !!b.partial || oldest(a, b));
    case "Episode":
      return sorted(inward(node, "PART_OF"), oldest);
    case "Entity": {
      const items = sorted([...inward(node, "SUBJECT"), ...inward(node, "ABOUT")], byRank);
      return [...inward(node, "DESCRIBES"), ...items, group("Mentions", "Message", mentionsOf(node))];
    }
    default:
      return [];
  }
}

// An item keeps its evidence whenever that was said. All else must fall in the time range.
function children(node) {
  const keep = (child) => (child.members ? child.members.some(keep) : inRange(child));
  return isItem(node) ? below(node) : below(node).filter(keep);
}

function startingPoint() {
  const own = layer("Profile").find((profile) => outward(profile, "DESCRIBES")[0]?.owner);
  return own || group(data.user, "Profile", wholeMemory(null));
}

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function matches(text) {
  const words = folded(text).split(/\s+/);
  const found = data.nodes.filter((node) => {
    node.haystack ??= folded([node.title, node.text, ...(node.aliases || [])].join(" "));
    return words.every((word) => node.haystack.includes(word));
  });
  const groups = Object.entries(PLURAL).map(([name, title]) => {
    const order = ["Message", "Episode", "Event"].includes(name) ? newest : byRank;
    return group(title, name, sorted(found.filter((node) => node.layer === name), order));
  });
  return group(`“${text}”`, "Profile", groups);
}

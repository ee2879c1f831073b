"""The signals that the ranker weighs, computed for the candidates alone. Each is named `group.signal`."""

from __future__ import annotations

import numpy as np

from hgmem.recall import spread
from hgmem.recall.arrays import Rows
from hgmem.recall.encoding import SECTIONS, SKETCH_BYTES, TRAITS, unit
from hgmem.recall.log import NOBODY
from hgmem.recall.matching import Mask, Matches, Values

GROUPS = ("keywords", "meaning", "words", "neighbours", "episode", "speaker", "time", "graph", "preferences", "content", "feedback")

Signals = dict[str, Values]


class Reading:
    def __init__(self, s, matches, rows):
        self.leans = {"always": 1.0} | {k[5:]: float(v[0]) for k, v in s.items() if k.startswith("lean.")}
        self.signals = {k: v for k, v in s.items() if k.partition(".")[0] not in ("lean", *matches.without)}
        self._cos = matches.part[rows]

    def clues(self, best):
        return {"always": 1.0, "meaning": self._cos[best].max(), "cover": self.signals.get("keywords.cover", self._cos)[best].max()}


def read(matches, rows, visible):
    return Reading(compute(matches, rows, visible), matches, rows)


def compute(matches: Matches, rows: Rows, visible: Mask) -> Signals:
    log, query = matches.log, matches.query
    seen = np.append(visible, False)
    def step(links, r):
        r = np.where(r == NOBODY, NOBODY, links[r]); return np.where(seen[r], r, NOBODY)
    b1, a1 = step(log.before, rows), step(log.after, rows)
    window = np.stack([rows, b1, a1, step(log.before, b1), step(log.after, a1)])
    pool = np.array([*dict.fromkeys(window[window != NOBODY].tolist())])
    slot = np.full(len(log) + 1, len(pool)); slot[pool] = np.arange(len(pool))
    at = slot[window]; n = len(rows); w = matches.weights
    sections = np.zeros((len(pool) + 1, len(w)), np.uint8)
    for i, (holders, _, mask) in enumerate(matches.postings):
        sections[slot[holders], i] = mask
    sections[-1] = 0
    exact = (sections > 0).astype(float)
    soft = exact * 0.6
    if query.word_vectors is not None and len(w):
        sk = log.sketches(pool); sizes = np.array([len(s) // SKETCH_BYTES for s in sk])
        bits = np.unpackbits(np.frombuffer(b"".join(sk), np.uint8)).reshape(-1, 8 * SKETCH_BYTES).astype(np.float32)
        qv = query.word_vectors
        sim = (2 * (bits @ qv.T) - qv.sum(1)) / np.sqrt(384 * 2 / np.pi)
        some = np.flatnonzero(sizes)
        if len(some):
            soft[some] = np.where(qv.any(1), np.maximum.reduceat(sim, (np.cumsum(sizes) - sizes)[some]), soft[some])
    s = {}
    pad = lambda v: np.append(v[pool], 0)
    whole, part, bm25 = pad(matches.whole), pad(matches.part), pad(matches.bm25)
    s["keywords.bm25"] = bm25[:n]
    s["keywords.relative"] = bm25[:n] / max(bm25[:n].max(), 0.2)
    s["keywords.cover"] = exact[:n] @ w
    s["keywords.section"] = (np.unpackbits(sections[:n, :, None], axis=2).transpose(0, 2, 1) @ w).max(1)
    s["meaning.whole"] = whole[:n] - whole[:n].max()
    s["meaning.part"] = part[:n] - part[:n].max()
    close = np.maximum(soft - 0.35, 0)
    s["words.soft"] = soft[:n] @ w - (soft[:n] @ w).max()
    s["words.close"] = close[:n] @ w
    s["words.plain"] = soft[:n].sum(1) / max(len(w), 1); s["words.plain"] -= s["words.plain"].max()
    e = np.exp(soft[:n] / 0.12); e /= e.sum(0)
    s["words.rare"] = np.sqrt(e) @ w
    s["words.best"] = (soft[:n] * w).max(1, initial=0) / w.max(initial=1e-9)
    own = 0.3 * bm25 / max(bm25[:n].max(), 0.2) + part + 1.5 * soft @ w
    own = np.where(np.arange(len(own)) < len(pool), np.maximum(own - np.median(own[:n]), -0.1) + 0.1, 0)
    own /= max(own[:n].max(), 0.1)
    for name, k in dict(before=[0, 1], near=[0, 1, 2], wide=[0, 1, 2, 3, 4], lead=[0, 1, 3]).items():
        v = soft[at[k]].max(0) @ w
        s[f"neighbours.soft_{name}"] = v - v.max()
        s[f"neighbours.cover_{name}"] = exact[at[k]].max(0) @ w
    T = {name: log["traits"][pool, i].astype(float) for i, name in enumerate(TRAITS)}
    asks = np.append(T["questions"] > 0, 0)
    speaker = np.append(log["speaker"][pool], -1)
    for k, name in enumerate(("before", "after", "before2", "after2"), 1):
        s[f"neighbours.{name}"] = own[at[k]]
    s["neighbours.asked"] = own[at[1]] * asks[at[1]] * (speaker[at[1]] != speaker[:n])
    s["neighbours.answers"] = asks[at[1]] * (speaker[at[1]] != speaker[:n])
    s["neighbours.same_voice"] = (own[at[1:]] * (speaker[at[1:]] == speaker[:n])).max(0)
    s["neighbours.meaning"] = whole[at[:3]].sum(0) / (window[:3] != NOBODY).sum(0); s["neighbours.meaning"] -= s["neighbours.meaning"].max()
    for g in ("sitting", "episode"):
        v = matches.by_group(g, rows)
        s[f"episode.{g}_bm25"] = v / max(v.max(), 0.2)
        _, inv = np.unique(log[g][pool], return_inverse=True)
        top = np.zeros(inv.max() + 1); np.maximum.at(top, inv, own[:-1])
        s[f"episode.{g}_best"] = top[inv[:n]]
        s[f"episode.{g}_leader"] = (own[:n] >= top[inv[:n]]) * 1.0
        top = np.zeros((inv.max() + 1, len(w))); np.maximum.at(top, inv, soft[:-1])
        v = (top @ w)[inv[:n]]; s[f"episode.{g}_soft"] = v - v.max()
        v = (np.bincount(log[g], matches.whole[:-1]) / np.maximum(np.bincount(log[g]), 1))[log[g][rows]]
        s[f"episode.{g}_meaning"] = v - v.max()
    # how much of its match is new to the sitting: the first to raise a subject states it
    pos, sit = log["position"][pool], log["sitting"][pool]
    earlier = (sit[None, :] == sit[:n, None]) & (pos[None, :] < pos[:n, None])
    s["episode.earlier"] = (earlier * own[:-1]).max(1)
    s["episode.fresh"] = (exact[:n] * (earlier @ exact[:-1] == 0)) @ w
    first = np.full(len(log.sittings), 1 << 30, np.int32); np.minimum.at(first, log["sitting"], log["position"])
    s["episode.opening"] = 1 / (1 + (pos[:n] - first[sit[:n]]) // 2)
    wants = {k: float(k in query.wants) for k in "when duration number place name all now past advice reply likes".split()}
    subject = np.isin(speaker[:n], query.speakers) * 1.0
    assistant = log["assistant"][rows] * 1.0
    s["speaker.subject"] = subject * (1 - wants["reply"])
    s["speaker.first"] = np.isin(speaker[:n], query.speakers[:1]) * 1.0 * (1 - wants["reply"])
    s["speaker.assistant"] = assistant * (1 - wants["reply"])
    s["speaker.reply"] = assistant * wants["reply"]
    said, dated = matches.timing(rows)
    s["time.within"] = (said == 0) * 1.0
    s["time.after"] = np.where(said >= 0, np.exp(-np.abs(said) / 10), 0)
    s["time.near"] = np.exp(-np.abs(said) / 30)
    s["time.named"] = dated
    t = {k: v[:n] for k, v in T.items()}; has = {k: (v > 0) * 1.0 for k, v in t.items()}
    s["time.when"] = wants["when"] * has["dates"]
    s["time.dated"] = bool(query.days) * has["dates"]
    s["time.duration"] = wants["duration"] * np.maximum(has["durations"], has["dates"])
    s["content.number"] = max(wants["number"], wants["duration"]) * has["numbers"]
    s["content.place"] = wants["place"] * has["places"]
    s["content.name"] = max(wants["name"], wants["place"]) * has["names"] * (1 - assistant)
    human = 1 - assistant
    s["content.length"] = np.log1p(np.minimum(t["words"], 80)) * human
    s["content.asking"] = t["questions"] / np.maximum(t["sentences"], 1)
    for k in ("first_person", "second_person", "past", "numbers", "names"):
        s[f"content.{k}"] = np.log1p(np.minimum(t[k], 5)) * human
    for k in ("dates", "durations", "facts", "events", "people", "ends_asking"):
        s[f"content.{k}"] = has[k] * human
    s["content.past_past"] = wants["past"] * has["past"] * human
    wishes = (log["wishes"][rows] > 0) * 1.0
    s["preferences.stated"] = wishes
    s["preferences.asked"] = wishes * wants["likes"]
    s["preferences.advice"] = wishes * wants["advice"]
    s["preferences.match"] = matches.wish[rows] * wants["advice"]
    s["preferences.against"] = np.maximum(has["dislikes"], has["constraints"]) * wants["advice"]
    s["preferences.constraint"] = has["constraints"] * wants["advice"]
    s["graph.named"] = matches.named[rows]
    seeds = np.exp(6 * (own[:n] + 0.3 * s["speaker.subject"] + 0.5 * s["time.after"])); seeds /= seeds.sum()
    web = spread.weave(rows, log, matches.knowledge)
    s["graph.pagerank"] = np.sqrt(np.maximum(spread.pagerank(web, seeds) - (1 - spread.DAMPING) * seeds, 0))
    V = log.vectors.take(rows); V = unit(V - V.mean(0))
    G = V @ V.T; np.fill_diagonal(G, 0)
    s["graph.alike"] = G @ seeds
    s["graph.alike_far"] = (G * (sit[:n, None] != sit[None, :n])) @ seeds
    s["content.common"] = np.sort(G, axis=1)[:, -5:].mean(1)
    s["lean.assistant"] = np.full(n, min(1.0, 2.5 * log["assistant"][pool].mean()))
    for k in ("advice", "all", "when"):
        s[f"lean.{k}"] = np.full(n, wants[k])
    s["lean.short"] = np.full(n, 1 / max(len(w), 1))
    return s

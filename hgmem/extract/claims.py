"""The claims that one tagged clause makes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from hgmem.extract import templates, trust, wording
from hgmem.extract.clauses import ClauseView
from hgmem.extract.mentions import TIES, is_fragment
from hgmem.extract.restating import restate
from hgmem.extract.tags import TASTES, Mark
from hgmem.extract.tidying import tidied
from hgmem.extract.wording import Wording
from hgmem.records import Claim, Mention

_FLEETING, _MIDDLING = 0.15, 0.5  # importance
_LEAST_TASTE = 0.42  # confidence, since even a doubtful preference shapes advice
_TERSE = 6  # words
_KINDS = {"taste": "taste", "rule": "constraint", "instruction": "instruction"}
_STATUSES = {"moved": "moved", "off": "cancelled"}
_POLARITIES = {"likes": "like", "dislikes": "dislike"}
_LIST_GAP = re.compile(r"(?:,? (?:and|or|nor|&) |, ?|/)(?:(?:an?|the|my|some) )?", re.I)
_OWN_COMPLEMENT = re.compile(r" (?:an?|the|my|our|is|was)\b", re.I)
_OF_THE_MOMENT = re.compile(r"\b(?:right now|to(?:day|night))\b", re.I)
_IS_A = re.compile(r"(?: is|'s|[,:]| \() ?(?:an?|the) (?:\w+ )?", re.I)
_DENIED = re.compile(r"(?:not|n'?t|no longer)\b", re.I)
_AVERSION = re.compile(r"\b(?:afraid|scared|hated?|disliked?|allergic)\b", re.I)
_EXCEPT = r"except(?: for)?|(?:all|any\w*|every\w*) (?:\w+ )?(?:but|other than)"
_FAVOURITE = re.compile(r"(?<!least )\bfav\w* (?:(?:kind|type|sort) of )?(\w+)", re.I)


class ClaimBuilder:
    def __init__(self, view: ClauseView) -> None:
        self._view, self._clause, self._passage = view, view.clause, view.passage

    def claims(self) -> Iterator[Claim]:
        for claim in self._by_layer():
            if claim.predicate == "name" and not claim.subject and claim.value == self._passage.message.speaker:
                continue
            yield replace(claim, confidence=round(claim.confidence * self._trust(claim), 2))

    def _trust(self, claim: Claim) -> float:
        if self._clause.layer == "fact" and claim.importance < _MIDDLING and _OF_THE_MOMENT.search(self._view.source()):
            return trust.WEAK
        if claim.subject and self._of_a_public_figure(claim, claim.subject):
            return trust.WEAK
        if claim.subject or any(mention.kind != "concept" for mention in claim.about):
            return 1
        if claim.importance < _FLEETING or (claim.kind == "taste" and self._of_something_unsaid(claim)):
            return trust.WEAK
        return trust.SLIGHT if len(claim.text.split()) <= _TERSE and claim.importance < _MIDDLING else 1

    def _of_a_public_figure(self, claim: Claim, subject: Mention) -> bool:
        """What a painter or a hero does is seldom a memory of the speaker's."""
        stranger = subject.kind in ("person", "work") and not subject.relation and not self._view.personal
        return stranger and claim.layer != "event" and claim.area in ("arts", "games") and claim.importance < _MIDDLING

    def _of_something_unsaid(self, claim: Claim) -> bool:
        """Whose music is meant in "I love the music" was said earlier. "I love the outdoors" lasts, and needs none."""
        return claim.text.endswith(f" the {claim.value}") and claim.importance < 0.65

    def _by_layer(self) -> Iterator[Claim]:
        view, layer = self._view, self._clause.layer
        if layer == "taste" and (self._clause.confidence < _LEAST_TASTE or (view.bare and not self._passage.question)):
            return
        if not view.self_contained or (layer == "event" and self._clause.stance == "not" and view.date):
            return
        if view.with_role("right"):
            yield self._correction()
        elif layer in ("event", "plan"):
            yield from self._event()
        elif layer == "decision":
            chosen = view.with_role("chose") or next((mark for mark in view.objects if mark.sign != "-"), None)
            yield from self._worded(replace(self._about(chosen), predicate="decided"))
            yield from map(self._templated, view.objects)
        elif view.objects and self._clause.stance != "not":
            yield from self._statements()
        elif layer not in TASTES or layer == "instruction":
            yield from self._general()

    def _event(self) -> Iterator[Claim]:
        view, now, date = self._view, self._passage.message.at, self._view.date
        planned = self._clause.layer == "plan"
        if date and now:
            planned = planned or date.start > now
        visit = next((mark for mark in view.objects if mark.role == "visited" and not planned), None)
        event = replace(self._about(visit), layer="event", predicate=visit.role if visit else "")
        if date and not date.bound:
            event = replace(event, start_at=date.start, end_at=date.end)
        elif date and planned and date.bound == "until":
            event = replace(
                event, start_at=date.end.replace(hour=0, minute=0, second=0, microsecond=0), end_at=date.end
            )
        key, status = view.with_role("key"), _STATUSES.get(self._clause.stance, "planned" if planned else "happened")
        yield from self._worded(replace(event, status=status, attribute=view.words(key).lower()))
        if self._clause.layer == "event" and self._clause.stance != "not":
            yield from (
                self._templated(mark, trust.SLIGHT if self._clause.importance >= 0.4 else trust.DOUBTFUL)
                for mark in view.objects
                if mark is not visit and not view.after("had(?: an?)?", mark)
            )
            if key and (value := view.with_role("value")):
                yield self._attribute(key, value)

    def _statements(self) -> Iterator[Claim]:
        """A claim for each object. The first, and those listed with it, keep the clause's own words."""
        view = self._view
        listed = self._listed()
        as_subject = view.text.startswith((" are ", " were "), listed[-1].end)
        divisible = len(listed) == 1 or not (as_subject or view.after("are|were", listed[0]))
        for mark in view.objects:
            claim, said = self._stated(mark), None
            if mark in listed and divisible and not view.holder(mark) and mark.role != "name" and mark.sureness >= 0.3:
                both = view.after("both|either", listed[0]) if len(listed) > 1 else None
                others = [(both.start() if both else listed[0].start, mark.start, ""), (mark.end, listed[-1].end, "")]
                said = restate(view, *(edit for edit in others if edit[0] < edit[1]))
            # "Liquorice is vile" does not say who thinks so.
            if said and not said.vague and (said.personal or view.subject or claim.kind != "taste"):
                yield self._with_text(claim, said)
            elif mark in listed and (
                said or view.bare or not divisible or mark.kind != "thing" or claim.layer == "fact"
            ):
                yield self._templated(mark, trust.DOUBTFUL if said and said.vague else 1)
            elif mark not in listed and (mark.role, mark.sign) != (listed[0].role, listed[0].sign):
                yield self._templated(mark)
            elif self._clause.layer != "instruction" and not view.after("to|over|than|instead of", mark):
                yield self._templated(mark, trust.DOUBTFUL)

    def _listed(self) -> list[Mark]:
        """The first object, and those that could each take its place in the clause."""
        view = self._view
        listed = view.objects[:1]
        for last, mark in pairwise(view.objects):
            apposed = last.kind in TIES and mark.kind not in TIES  # "my sister, Ida"
            alike = (last.role, last.sign) == (mark.role, mark.sign) and not apposed
            if last is listed[-1] and alike and _LIST_GAP.fullmatch(view.text, last.end, mark.start):
                listed.append(mark)
        # Not so of "between tea and coffee", "Houston, Texas" or "the beach and tanning my skin".
        address = len(listed) == 2 and view.text[listed[0].end : listed[1].start] == ", " and listed[0].kind == "place"
        goes_on = _OWN_COMPLEMENT.match(view.text, listed[-1].end, view.clause.end)
        return listed[:1] if address or goes_on or view.after("between", listed[0]) else listed

    def _general(self) -> Iterator[Claim]:
        key, value = self._view.with_role("key"), self._view.with_role("value")
        if self._clause.layer == "instruction":
            words = tidied(self._view.text[self._clause.start : self._clause.end])
            claim = replace(self._base, layer="preference", kind="instruction", polarity="like", value=words)
        elif key and value and self._clause.stance == "asserted":
            claim = self._attribute(key, value)
        else:
            claim = replace(self._base, predicate="other", ends=self._clause.stance == "past")
        yield from self._worded(claim)

    def _attribute(self, key: Mark, value: Mark) -> Claim:
        claim, name = self._about(value), self._view.words(key)
        text = f"the {name} is {self._view.words(value)}"
        return replace(claim, predicate="attribute", attribute=name.lower(), text=text, standalone=True)

    def _correction(self) -> Claim:
        right, wrong = self._view.with_role("right"), self._view.words(self._view.with_role("wrong"))
        text = f"meant {self._view.words(right)}" + (f", not {wrong}" if wrong else "")
        return replace(self._about(right), predicate="other", corrects=wrong or "?", text=text)

    def _stated(self, mark: Mark) -> Claim:
        """What an object's role says, not yet worded."""
        view, referent = self._view, self._view.referent(mark)
        ends = mark.sign == "-" or (self._clause.stance == "past" and all(one.sign != "-" for one in view.objects))
        claim = replace(self._about(mark), predicate=mark.role, ends=ends, additional=mark.sign == "+")
        claim = replace(claim, subject=view.holder(mark) or claim.subject, corrects=view.words(view.with_role("wrong")))
        if mark.kind == "project" and mark.role in ("uses", "owns") and not claim.subject:
            claim = replace(claim, predicate="works_on")
        if (date := view.date) and date.bound in ("", "since") and self._clause.layer == "event":
            claim = replace(claim, start_at=date.start, end_at=None if date.bound else date.end)
        if mark.role in _POLARITIES:
            return self._preference(claim, mark)
        if referent and referent.role and not (claim.object and claim.object.relation):
            return replace(claim, attribute=referent.role)  # somebody else's tie
        if (count := view.with_role("value")) and len(view.objects) == 1 and 0 <= mark.start - count.end <= 12:
            return replace(claim, attribute=f"number of {view.words(mark).lower()}", value=view.words(count))
        if mark.role == "owns" and mark.kind == "product":
            return replace(claim, attribute=self._common_noun(mark))
        one = self._passage.ontology.predicates[mark.role].cardinality == "one"
        if ends and one and mark.kind == "thing" and view.after("my|our", mark):
            return replace(claim, value="", object=None)  # "I quit my job" ends whichever it was
        return claim

    def _common_noun(self, product: Mark) -> str:
        """What it is, if the clause tells. By this, "I sold my car" finds the Honda."""
        view = self._view
        for mark in view.marks:
            if mark.kind == "thing" and _IS_A.fullmatch(view.text, mark.end, product.start):
                return view.words(mark).lower()
        return "car" if view.after(r"driv(?:e|es|ing) an?(?: \w+)?", product) else ""

    def _preference(self, claim: Claim, mark: Mark) -> Claim:
        view, key = self._view, self._view.with_role("key")
        asked = _FAVOURITE.search(self._passage.question) if view.bare else None
        category = view.words(key) if key and view.after(r"(?<!least )fav\w*", key) else asked[1] if asked else ""
        said = view.text[self._clause.start : mark.start] if self._clause.layer == "taste" else ""
        # "I don't like it any more" is more than the end of a liking, and an exception to one is its opposite.
        if claim.ends and _AVERSION.search(said):
            claim = replace(claim, predicate="dislikes")
        elif mark.role == "likes" and (_DENIED.search(said) if claim.ends else view.after(_EXCEPT, mark)):
            claim = replace(claim, predicate="dislikes", ends=False)
        return replace(
            claim,
            layer="preference",
            kind=_KINDS.get(self._clause.layer, "taste"),
            polarity=_POLARITIES[claim.predicate],
            value=view.words(mark),
            strength=round(0.4 + 0.6 * self._clause.importance, 1),
            attribute=f"favourite {category.lower()}" if category and claim.predicate == "likes" else "",
        )

    def _templated(self, mark: Mark, factor: float = 1) -> Claim:
        """An object's claim in the ontology's words, where the clause's own say more or cannot be used."""
        claim = self._stated(mark)
        text = templates.worded(self._view, claim, mark)
        if claim.ends and not text.startswith("'s"):
            text = re.sub(r"^no longer is\b", "is no longer", "no longer " + text)
        needs_object = self._passage.ontology.predicates[mark.role].objects and not claim.ends  # "uses 3.2.1"
        if is_fragment(mark, self._view.text) or (needs_object and not claim.object):
            factor = trust.DOUBTFUL
        # A short answer's confidence is mostly that of its role already.
        factor *= mark.sureness**0.5 if self._view.bare else mark.sureness
        return replace(claim, text=text, confidence=round(factor * claim.confidence, 2))

    def _about(self, mark: Mark | None) -> Claim:
        """The base claim, with this as its object."""
        if mark is None:
            return self._base
        referent = self._view.referent(mark)
        if mark.role in templates.LITERAL or referent is None or not referent.identified:
            words = self._view.words(mark)
            words = re.sub(r"(?<=\d)\D.*", "", words) if mark.role == "age" else words
            return replace(self._base, value=words.title() if mark.role == "name" and words.islower() else words)
        mention = referent.mention
        about = tuple(dict.fromkeys([mention, *(other for other in self._base.about if other.span != mention.span)]))
        value = referent.words if mention.kind == "concept" else mention.name or mention.relation
        return replace(self._base, value=value, object=mention, about=about)

    @cached_property
    def _base(self) -> Claim:
        view, clause, found = self._view, self._clause, self._passage.referents
        subject = view.subject.mention if view.subject and view.subject.identified else None
        about = [found[mark].mention for mark in view.marks if mark in found and found[mark].identified]
        return Claim(
            "fact",
            "",
            subject,
            tuple(dict.fromkeys(mention for mention in about if mention != subject)),
            confidence=round(clause.confidence * (trust.BORROWED if any(map(view.reaches_out, view.marks)) else 1), 2),
            span=(clause.start, clause.end),
            from_previous=view.borrows,
            importance=clause.importance,
            area=clause.area,
        )

    def _worded(self, claim: Claim) -> Iterator[Claim]:
        if said := restate(self._view):
            yield self._with_text(claim, said)
        elif claim.text:
            yield claim
        elif len((words := self._view.source()).split()) > 2:
            said = wording.of_noun_phrase(self._view.parsed(words)) or wording.quoted(words)
            whole = len(words.split()) > 5 and self._view.personal
            confidence = claim.confidence if whole else min(claim.confidence, trust.VAGUE)
            yield replace(claim, text=said.text, subject=None, confidence=confidence)

    def _with_text(self, claim: Claim, said: Wording) -> Claim:
        if said.vague:
            claim = replace(claim, confidence=min(claim.confidence, trust.VAGUE))
        if said.standalone and not (said.personal or claim.subject) and self._passage.message.role == "person":
            return replace(claim, text="says " + said.text, standalone=False)
        if claim.subject and not said.standalone and not said.of_subject:  # it follows the speaker's name
            gap = "" if said.text.startswith("'s ") else " "
            return replace(claim, text=self._passage.voices.speaker + gap + said.text, standalone=True)
        return replace(claim, text=said.text, standalone=said.standalone)

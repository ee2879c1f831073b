from dataclasses import replace

import pytest
from helpers import rows
from scripted import Script, Told, event, fact, named, taste

from hgmem import Analysis, Claim, Memory

FRIENDS_WORK = "MATCH (me {owner: true})-[f:FRIEND_OF]-(p)-[w:WORKS_AT]->(o) WHERE w.invalid_at IS NULL "
SHOP = """
[kinds]
order = { patterns = ['ORD-\\d+'] }
[predicates]
ordered = { relationship = "ORDERED", objects = ["order"], patterns = ['[Mm]y order is (?P<object>ORD-\\d+)'] }
lives_in = { cardinality = "many" }
"""


def test_relationships_are_closed_corrected_and_erased_with_their_item(database, script):
    lines = [fact("friend_of", "my friend Ida"), *(fact("works_at", f"{firm}:organisation", of="Ida") for firm in "AB")]
    with Memory(**database, extractor=script, embedder=script) as memory:
        memory.add(messages := script.story(lines), "ana")
        [(role, firm, item)] = rows(memory, FRIENDS_WORK + "RETURN f.role, o.name, w.item")
        assert (role, firm) == ("friend", "B")
        memory.correct(item, "ana", value="Monzo")
        assert rows(memory, FRIENDS_WORK + "RETURN o.name") == [("Monzo",)]
        memory.forget("ana", message=messages[-1]["id"])
        assert rows(memory, FRIENDS_WORK + "RETURN o.name") == [("A",)]
        assert memory.check() == []


def test_a_relationship_rests_on_a_confident_claim_between_the_right_kinds(tell):
    visit = {"predicate": "visited", "value": "Peru", "object": named("Peru:place")}
    told = tell(
        fact("uses", "Postgres:product", of="billing service:project"),
        event("went to Peru", **visit),
        event("will go to Peru", "planned", **visit),
        fact("owns", "kayak", confidence=0.5),
        fact("lives_in", "Linux:product"),
        taste("like", "tables", kind="instruction"),
        fact("partner_of", "my ex Bo"),
    )
    assert told.links() == ["User KNOWS Bo", "User VISITED Peru", "billing service USES Postgres"]


def test_claims_in_the_terms_of_format_1_make_relationships_and_meet_new_ones(tell):
    def old(text, predicate, value, slot, *about, **fields):
        return Claim("fact", text, None, tuple(map(named, about)), predicate, value, slot, **fields)

    told = tell(
        old("has a sister called Odile", "has_relation", "Odile", "", "my sister Odile"),
        old("has two dogs", "has_pet", "two dogs", "pet:dog several", "my dogs:pet"),
        old("has a cat called Tom", "has_pet", "Tom", "pet:cat named", "my cat Tom:pet"),
        old("said that Tom died", "no_longer", "Tom", "pet:named", ends=True),
        old("studies at MIT", "studies", "MIT", "school", "MIT:organisation"),
    )
    assert told.links() == ["User HAS_PET User's dogs", "User RELATIVE_OF Odile", "User STUDIES_AT MIT"]


@pytest.mark.parametrize("again", [[fact("lives_in", "Porto, Portugal:place"), fact("does", "golf")], []])
def test_corrections_survive_another_extractor(tmp_path, again):
    script = Script()
    with Memory(tmp_path / "m.hgmem", extractor=script, embedder=script) as memory:
        memory.add(messages := script.story([fact("lives_in", "Porto:place"), fact("age", "43")]), "ana")
        told = Told(memory, "ana")
        memory.retract(told.id("Porto"), "ana")
        memory.correct(told.id("43"), "ana", value="34")
        script.analyses = {messages[0]["content"]: Analysis(claims=tuple(replace(one, span=(0, 9)) for one in again))}
        memory.rebuild()
        assert told.items() == ["does golf"] * bool(again) + ["is 34 years old"]
        assert memory.check() == []


def test_an_ontology_is_kept_with_the_user_and_applied_to_what_is_stored(tmp_path, script):
    (shop := tmp_path / "shop.toml").write_text(SHOP)
    homes = script.story([fact("lives_in", f"{town}:place") for town in ("Porto", "Oslo", "Lima")])
    order = script.message(fact("ordered", "ORD-7:order", "ordered ORD-7"))
    for ontology, messages in ((None, homes[:2]), (shop, [order]), (None, homes[2:])):
        with Memory(tmp_path / "m.hgmem", extractor=script, embedder=script, ontology=ontology) as memory:
            memory.add(messages, "ana")
            links, faults = Told(memory, "ana").links(), memory.check()
    assert links == ["User LIVES_IN Lima", "User LIVES_IN Oslo", "User LIVES_IN Porto", "User ORDERED ORD-7"]
    assert faults == []


def test_the_extractor_recognises_the_patterns_of_a_stored_ontology(tmp_path):
    (shop := tmp_path / "shop.toml").write_text(SHOP)
    for ontology, text in ((shop, "My order is ORD-12."), (None, "My order is ORD-13.")):
        with Memory(tmp_path / "m.hgmem", ontology=ontology) as memory:
            memory.add(text, "ana")
            orders = rows(memory, "MATCH ({owner: true})-[:ORDERED]->(o) RETURN o.name, o.kind ORDER BY o.name")
    assert orders == [("ORD-12", "order"), ("ORD-13", "order")]

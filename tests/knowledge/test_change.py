from dataclasses import replace
from datetime import timedelta

import pytest
from scripted import ended, event, fact, meant, setting, taste

OSLO, PORTO = fact("lives_in", "Oslo:place"), fact("lives_in", "Porto:place")
REX, BELLA = fact("has_pet", "my dog Rex:pet"), fact("has_pet", "my dog Bella:pet")
NUTS = taste("dislike", "cashews", "is allergic to cashews", "constraint")


def count(number, things, predicate, target):
    return fact(predicate, target, f"has {number} {things}", attribute=f"number of {things}", value=number)


def favourite(target, of="drink"):
    return taste("like", target, f"'s favourite {of} is {target}", attribute=f"favourite {of}")


def order(language):
    return taste("like", f"{language}:concept", f"wants replies in {language}", "instruction")


@pytest.mark.parametrize(
    ("lines", "closed"),
    [
        ([PORTO, OSLO], [0]),
        ([PORTO, fact("lives_in", "Oslo:place", confidence=0.4)], []),
        ([PORTO, fact("lives_in", "Oslo:place", of="my brother")], []),
        ([PORTO, fact("lives_in", "Linux:product"), fact("lives_in", "flat")], []),
        ([OSLO, fact("lives_in", "Osaka:place", "is living in Osaka for two weeks")], []),
        ([OSLO, fact("lives_in", "Osaka:place", "has lived in Osaka for two weeks")], [0]),
        ([OSLO, fact("lives_in", "Norway:place")], []),
        ([OSLO, [event("moved to Spain"), fact("lives_in", "Spain:place")]], [0]),
        ([OSLO, ended("lives_in", "Porto:place")], []),
        ([fact("lives_in", "Porto:place", slot="winter"), fact("lives_in", "Oslo:place", slot="summer")], []),
        ([fact("works_at", "Acme:organisation"), ended("works_at")], [0]),
        ([fact("occupation", "nurse"), fact("occupation", "tutor", additional=True), fact("occupation", "vet")], [0]),
        ([fact("occupation", "nurse"), fact("occupation", "reader", "is a reader")], []),
        ([fact("occupation", "nurse"), fact("occupation", "vet", "is a vet now")], [0]),
        ([taste("like", "berries"), taste("dislike", "berry")], [0]),
        ([fact("takes", "zinc", "takes 10 mg of zinc"), fact("takes", "zinc", "takes 20 mg of zinc")], [0]),
        ([fact("other", "", "has three staff"), fact("other", "", "has five staff now")], [0]),
        ([fact("other", "", "has a 5 year old"), fact("other", "", "has a 7 year old")], []),
        ([setting("fee", "900"), fact("other", "", "says the fee is up to 990 now")], [0]),
        ([setting("fee", "900"), fact("other", "", "is 2 months late with the fee now")], []),
        ([fact("uses", "Jest:product", "uses Jest for tests"), fact("uses", "Ava:product", "uses Ava for tests")], []),
        ([fact("uses", "Jest:work", "uses Jest for tests"), fact("uses", "Ava:work", "uses Ava for tests now")], [0]),
        ([fact("does", "smoke"), ended("does", "smoking")], [0]),
        ([fact("knows", "my doctor Ines"), fact("knows", "my doctor Paul")], []),
        ([fact("knows", "my doctor Ines"), fact("knows", "my doctor Paul", "'s new doctor is Paul")], [0]),
        ([fact("has_pet", "my cat:pet", "has one cat"), count("two", "cats", "has_pet", "my cats:pet")], [0]),
        ([fact("diet", "vegan"), fact("diet", "teetotal"), fact("diet", "pescatarian")], [0]),
        ([fact("does", "golf"), fact("does", "chess"), ended("does", "golf")], [0]),
        ([ended("does", "golf"), fact("does", "golf")], [0]),
        ([fact("uses", "Vim:product"), [ended("uses", "Vim:product"), fact("uses", "Helix:product")]], [0]),
        ([fact("uses", "Honda Civic:product"), ended("owns", "Civic:product")], [0]),
        ([fact("owns", "Honda Civic:product"), fact("owns", "Honda Jazz:product"), ended("owns", "Honda:product")], []),
        ([fact("works_on", "Osprey:project"), fact("works_on", "Kestrel:project")], []),
        ([fact("works_on", "Osprey:project"), fact("works_on", "Kestrel:project", "moved to Kestrel")], [0]),
        ([setting("door code", "4471"), setting("wifi code", "77"), setting("door code", "9035")], [0]),
        ([setting("gateway timeout", "30"), setting("timeout", "90")], [0]),
        ([setting("door code", "4471"), setting("wifi code", "77"), setting("code", "9035")], []),
        ([setting("port", "80", about=["staging"]), setting("port", "443", about=["shop"])], []),
        ([count("50 mg", "zinc", "takes", "zinc"), count("75 mg", "zinc", "takes", "zinc")], [0]),
        ([count("one", "kid", "relative_of", "my child"), count("two", "kids", "relative_of", "my children")], [0]),
        ([fact("colleague_of", "my manager Ines"), fact("colleague_of", "my manager Paul")], [0]),
        ([fact("colleague_of", "my manager Ines"), fact("colleague_of", "my former manager Paul")], []),
        ([fact("relative_of", "my sister Ines"), fact("relative_of", "my sister Paula")], []),
        ([fact("partner_of", "my girlfriend Ida"), fact("partner_of", "my wife Ida")], [0]),
        ([fact("partner_of", "my girlfriend Ida"), ended("partner_of", "Ida")], [0]),
        ([fact("partner_of", "my girlfriend Ida"), ended("partner_of", "Mia")], []),
        ([REX, BELLA, ended("has_pet", "Rex:pet"), REX], [0]),
        ([REX, BELLA, ended("has_pet", "my dog:pet")], []),
        ([taste("like", "coffee"), taste("dislike", "coffee")], [0]),
        ([taste("like", "dogs"), taste("dislike", "small dogs")], []),
        ([favourite("tea"), favourite("pie", "dish"), favourite("cocoa")], [0]),
        ([favourite("tea"), taste("dislike", "tea")], [0]),
        ([NUTS, taste("like", "cashews")], []),
        ([NUTS, ended("health", "cashew allergy")], [0]),
        ([taste("like", "tables", kind="instruction"), taste("like", "tables", kind="instruction", ends=True)], [0]),
        ([taste("like", "tables", kind="instruction"), taste("dislike", "tables", kind="instruction", ends=True)], [0]),
        ([count("10", "iron", "takes", "iron"), setting("iron dose", "20", area="health")], [0]),
        ([order("Portuguese"), order("Catalan")], [0]),
    ],
)
def test_what_closes_what(tell, lines, closed):
    told = tell(*lines)
    assert [text.removeprefix("User").strip().lower() for text in told.items(held=False)] == [
        lines[number].text.lower() for number in closed
    ]


def test_a_repeat_adds_evidence_but_new_details_stand_alone_and_make_one_relationship(tell):
    texts = ["plays golf", "plays golf on Sunday mornings", "learnt golf from an uncle in Fife"]
    told = tell(*(fact("does", "golf", text) for text in texts))
    assert (told.items(), told.links()) == ([texts[2], texts[1]], ["User DOES golf"])


@pytest.mark.parametrize(
    ("lines", "held"),
    [
        ([NUTS, meant("almonds", "cashews")], ["is allergic to almonds"]),
        ([OSLO, NUTS, meant("almonds")], ["is allergic to almonds", "lives in Oslo"]),
        ([fact("age", "43"), meant("34")], ["is 34 years old"]),
        ([fact("age", "43"), meant("34"), fact("age", "35")], ["is 35 years old"]),
        ([OSLO, PORTO, meant("Lima:place", "Porto")], ["lives in Lima"]),
        ([fact("age", "43"), meant("Tuesday", "Monday")], ["is 43 years old", "meant Tuesday"]),
    ],
)
def test_a_slip_is_put_right(tell, lines, held):
    assert tell(*lines, step=timedelta(minutes=2)).items() == held


def test_a_dose_told_as_an_attribute_replaces_the_old_one_and_keeps_the_relationship(tell):
    told = tell(count("10", "zinc", "takes", "zinc"), setting("zinc dose", "20 mg", area="health"))
    assert (told.items(), told.links()) == (["The zinc dose is 20 mg"], ["User USES zinc"])


def test_a_correction_and_the_tie_that_it_names_are_one_item(tell):
    right = [meant("my son Leo", "Theo"), fact("relative_of", "my son Leo")]
    assert tell(fact("relative_of", "my son Theo"), right).links() == ["User RELATIVE_OF Leo"]


def test_a_name_that_was_wrong_never_held(tell):
    told = tell(fact("relative_of", "my daughter Maren"), fact("relative_of", "my daughter Karin", corrects="Maren"))
    assert told.links() == ["User RELATIVE_OF Karin"]
    assert [node.get("correction") for node in told.nodes("Fact") if "Maren" in node["text"]] == ["corrected"]
    assert "corrected" in told.memory.history(told.id("Karin"), told.user_id)["action"].tolist()


def plan(text, on, noun, status="planned", **fields):
    return event(text, status, on, attribute=noun, **fields)


EYES = plan("has an eye test", "2025-01-14", "eye test")
RIGA = plan("has a flight to Riga", "2025-04-02", "flight", about=["Riga:place"])


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([RIGA, plan("'s flight is booked", "2025-04-02", "flight")], [("planned", "04-02")]),
        (
            [RIGA, plan("has a flight to Oslo", "2025-04-02", "flight", about=["Oslo:place"])],
            [("planned", "04-02")] * 2,
        ),
        ([RIGA, plan("'s flight was moved", "2025-08-09", "flight", "moved")], [("planned", "08-09")]),
        ([RIGA, plan("'s flight is now later", "2025-04-09", "flight")], [("planned", "04-09")]),
        (
            [RIGA, replace(plan("'s flight moved", "2025-04-08", "flight", "moved"), confidence=0.4)],
            [("planned", "04-08")],
        ),
        ([RIGA, plan("'s flight is off", None, "flight", "cancelled")], [("cancelled", "")]),
        (
            [EYES, plan("'s blood test is off", None, "blood test", "cancelled")],
            [("cancelled", ""), ("planned", "01-14")],
        ),
        ([EYES, "golf", event("had the eye test")], [("happened", "01-14")]),
        ([RIGA, event("booked a flight")], [("happened", ""), ("planned", "04-02")]),
        ([event("ran a race", on="2025-01-05"), event("ran a long race", on="2025-01-05")], [("happened", "01-05")]),
        (
            [event("ran a race", on="2025-01-04"), event("ran a race", on="2025-01-05")],
            [("happened", "01-04"), ("happened", "01-05")],
        ),
    ],
)
def test_mentions_of_one_event_are_one(tell, lines, expected):
    held = [node for node in tell(*lines).nodes("Event") if "invalid_at" not in node]
    assert sorted((one["status"], f"{one['start_at']:%m-%d}" if "start_at" in one else "") for one in held) == expected


def test_an_event_is_corrected_and_retracted(tell):
    told = tell(plan("has an eye test on 14 January", "2025-01-14", "eye test"))
    memory, user_id = told.memory, told.user_id
    new = memory.correct(told.id("eye test"), user_id, on="2025-02-20")
    assert told.items() == ["has an eye test on 20 Feb 2025"]
    new = memory.correct(new, user_id, value="Hearing test in town")
    [row] = memory.timeline(user_id).itertuples()
    assert (row.id, row.text, row.when) == (new, "Hearing test in town", "20 Feb 2025")
    assert memory.graph(user_id).nodes[new]["correction"] == "entered"
    memory.retract(new, user_id)
    assert told.items() == []


def test_retracting_a_home_retracts_the_move_there(tell):
    told = tell(OSLO, [event("moved to Porto", about=["Porto:place"]), PORTO])
    told.memory.retract(told.id("lives in Porto"), told.user_id)
    assert (told.items(), told.links()) == (["lives in Oslo"], ["User LIVES_IN Oslo"])
    told.memory.pin(told.id("lives in Porto"), told.user_id, pinned=False)
    assert told.items() == ["lives in Porto", "moved to Porto"]


@pytest.mark.parametrize(
    ("said", "sold", "held"),
    [
        ("I drive a Honda Civic.", "I sold my car.", []),
        ("I got a new car, a Honda Civic.", "I sold my car.", []),
        ("I drive a Honda Civic.", "I sold my bike.", ["Honda Civic"]),
    ],
)
def test_a_belonging_is_closed_by_the_noun_for_it(embedded, said, sold, held):
    embedded.add(said, "ana", at="2024-01-05")
    embedded.add(sold, "ana", at="2024-06-05")
    owned = embedded.cypher("MATCH ()-[r:OWNS]->(o) WHERE r.invalid_at IS NULL RETURN o.name AS name", user_id="ana")
    assert list(owned.name) == held

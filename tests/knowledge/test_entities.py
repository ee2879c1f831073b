import pytest
from scripted import fact, taste

from hgmem import InputError

NORA = fact("name", "Nora")


@pytest.mark.parametrize(
    ("lines", "entities"),
    [
        (["my sister", "my sister Odile"], ["Odile:person"]),
        (["my sister Odile", "my little sister"], ["Odile:person"]),
        (["my sister Odile", "my other sister"], ["Odile:person", "User's other sister:person"]),
        (["my big sister", "my little sister"], ["User's older sister:person", "User's younger sister:person"]),
        (["my friend Priya", "my friend"], ["Priya:person", "User's friend:person"]),
        (["Mel", "my friend Melanie"], ["Melanie:person"]),
        (["Mel", "Melanie", "Melvyn"], ["Mel:person", "Melanie:person", "Melvyn:person"]),
        (["my friend Dan", "my friend Dana"], ["Dan:person", "Dana:person"]),
        (["my friend Tom", "Tom Hanks"], ["Tom Hanks:person", "Tom:person"]),
        (["my brother Sam", "my colleague Sam"], ["Sam:person", "Sam:person"]),
        (["my girlfriend Ida", "my wife Ida"], ["Ida:person"]),
        (["my dentist Una Berg", "Dr Berg", "Una"], ["Una Berg:person"]),
        (["Una Berg", "Mr Berg", "Mrs Berg"], ["Mr Berg:person", "Mrs Berg:person", "Una Berg:person"]),
        (["my dog:pet", "Pip:pet", "Pip"], ["Pip:pet"]),
        (["my dog:pet", "my cat:pet", "Pip:pet"], ["Pip:pet", "User's cat:pet", "User's dog:pet"]),
        (["my dog:pet", fact("has_pet", "Pip:pet", of="Gwen")], ["Gwen:person", "Pip:pet", "User's dog:pet"]),
        (["Zoom", "Zoom:product", "Zoom:product"], ["Zoom:product"]),
        (["Flask:product", "Flask 2.3.1:product", "Flask:concept", "Flask:work"], ["Flask:product"]),
        (["Project Juniper:project", "Juniper:project"], ["Juniper:project"]),
        (["thesis:project", "thesis"], ["thesis:project"]),
        (["my partner Jordan", "Jordan:place", "Jordan:place"], ["Jordan:person"]),
        (["my niece Florence", fact("lives_in", "Florence:place")], ["Florence:person", "Florence:place"]),
        (["Emma:work", "Emma:place"], ["Emma:work"]),
        (["beaches", "beach", "beach", "movies", "movie", "movie"], ["beach:concept", "movie:concept"]),
        (["The Harbour Grill:place", "Harbour Grill:place"], ["The Harbour Grill:place"]),
        (["Mercury:project", "Mercury:place"], ["Mercury:place", "Mercury:project"]),
        (["Turkey:place", "turkey"], ["Turkey:place", "turkey:concept"]),
        (["stuff", "pottery", taste("like", "things")], ["pottery:concept"]),
        ([("fox", NORA), ("Corin", "Nora")], ["Corin:person", "Nora:person"]),
        ([("Nora Lund", NORA), ("Corin", "Nora")], ["Corin:person", "Nora Lund:person"]),
        ([("fox", NORA), ("Nora", "golf")], ["Nora:person", "fox:person", "golf:concept"]),
    ],
)
def test_one_entity_for_one_thing(tell, lines, entities):
    assert tell(*lines).entities() == tell(*reversed(lines)).entities() == entities


def test_the_owners_name_takes_the_place_of_the_user(tell, script):
    lent = script.message(fact("other", "", "lent the user a drill", of="Callum"))
    script.analyses["Callum lent me a drill"] = script.analyses[lent["content"]]
    told = tell(NORA)
    told.memory.add("Callum lent me a drill", told.user_id)
    assert told.items() == ["Callum lent Nora a drill", "Nora is called Nora"]


def test_a_sentence_about_a_relative_gains_their_name(tell):
    told = tell(fact("does", "golf", "Ana's sister plays golf", of="my sister", standalone=True), "my sister Odile")
    assert told.items() == ["Ana's sister Odile plays golf"]


def test_a_kind_can_be_set_and_the_relationships_follow(tell):
    told = tell(fact("uses", "Zoom"))
    assert (told.entities(), told.links()) == (["Zoom:person"], [])
    told.memory.set_kind("zoom", "product", told.user_id)
    told.memory.rebuild(told.user_id)
    assert (told.entities(), told.links()) == (["Zoom:product"], ["User USES Zoom"])
    with pytest.raises(InputError, match="The kinds are person"):
        told.memory.set_kind("Zoom", "app", told.user_id)
    told.memory.set_kind("Zoom", None, told.user_id)
    assert told.entities() == ["Zoom:person"]


def test_merges_are_undone_one_at_a_time(tell):
    told = tell(taste("like", "soccer"), taste("like", "footy"), taste("dislike", "football"))
    memory, user_id = told.memory, told.user_id
    before = told.links()
    memory.merge("footy", "soccer", user_id)
    memory.merge("soccer", "football", user_id)
    assert told.links() == ["User DISLIKES football"]
    memory.unmerge("soccer", user_id)
    assert told.links() == ["User DISLIKES football", "User LIKES soccer"]
    memory.unmerge("footy", user_id)
    assert told.links() == before
    with pytest.raises(InputError, match="Nothing has been merged"):
        memory.unmerge("footy", user_id)

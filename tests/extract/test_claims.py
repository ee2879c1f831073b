import pytest

from hgmem.extract.tags import KEPT
from hgmem.records import CONFIDENT, Message

MISSED = pytest.mark.xfail(reason="the tagger gets this wrong")


def of(analysis, layer):
    return [claim for claim in analysis.claims if claim.layer == layer]


def missed(*case):
    return pytest.param(*case, marks=MISSED)


@pytest.mark.parametrize(
    ("text", "predicate", "value"),
    [
        ("I live in Porto.", "lives_in", "Porto"),
        ("i moved to oslo", "lives_in", "Oslo"),
        ("I moved to Edinburgh on Saturday!", "lives_in", "Edinburgh"),
        ("Actually I live in Bergen, not Oslo.", "lives_in", "Bergen"),
        ("i live in leeds and work at monzo", "lives_in", "Leeds"),
        ("i live in leeds and work at monzo", "works_at", "Monzo"),
        ("I got a new job at Globex!", "works_at", "Globex"),
        ("I work at Acme as a data scientist.", "occupation", "data scientist"),
        ("I study biology at MIT.", "studies", "biology"),
        ("my name is priya", "name", "Priya"),
        ("I’m 34 years old.", "age", "34"),
        ("My birthday is March 5th.", "birthday", "March 5th"),
        ("As a vegetarian, what should I order?", "diet", "vegetarian"),
        ("I have type 2 diabetes.", "health", "type 2 diabetes"),
        ("I have glaucoma.", "health", "glaucoma"),
        ("Odile is my sister.", "relative_of", "Odile"),
        ("My dog's name is Rex.", "has_pet", "Rex"),
        ("I drive a Honda Civic.", "owns", "Honda Civic"),
        missed("I'm a 45-year-old electrician.", "age", "45"),
        ("I'm a 45-year-old electrician.", "occupation", "electrician"),
        ("I'm on sertraline.", "takes", "sertraline"),
        ("I take methotrexate.", "takes", "methotrexate"),
        ("I've had asthma since I was ten.", "health", "asthma"),
        ("I'm fluent in Portuguese.", "speaks", "Portuguese"),
        ("I speak Latvian.", "speaks", "Latvian"),
        ("I go by Sam.", "name", "Sam"),
        ("The staging port is 7443.", "attribute", "7443"),
        ("We went with Postgres because we need transactions.", "decided", "Postgres"),
    ],
)
def test_facts(analyse, text, predicate, value):
    assert (predicate, value) in [(claim.predicate, claim.value) for claim in of(analyse(text), "fact")]


@pytest.mark.parametrize(
    ("text", "worded"),
    [
        ("I want to learn Spanish.", "wants to learn Spanish"),
        ("I carry an EpiPen.", "carries an EpiPen"),
        ("I use C# instead of Java at work.", "C# instead of Java"),
        ("I've added the `is-open` class to the menu.", "has added the `is-open` class to the menu"),
        ("I have a season ticket for Inter-Miami.", "Inter-Miami"),
    ],
)
def test_wording_keeps_the_words_that_carry_meaning(analyse, text, worded):
    assert any(worded in claim.text for claim in analyse(text).claims)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I like cats and dogs.", "like cats; like dogs"),
        ("I like cats but not dogs.", "like cats; dislike dogs"),
        ("I like neither tea nor coffee.", "dislike tea; dislike coffee"),
        ("I can’t stand coriander", "dislike coriander"),
        ("I no longer like sushi.", "dislike sushi"),
        ("I prefer tea to coffee.", "like tea"),
        ("I prefer tea over coffee.", "like tea"),
        ("I could eat ramen every day.", "like ramen"),
        ("I've grown to love olives.", "like olives"),
        ("I don't do well with crowds.", "dislike crowds"),
        ("I'm no fan of golf.", "dislike golf"),
        ("Neither my wife nor I eat pork.", "dislike pork"),
        missed("I love fish and chips.", "like fish and chips"),
        ("I started pottery last week. I love it!", "like pottery"),
        ("hi i am amy i hate clowns", "dislike clowns"),
        ("i hate cilantro lol", "dislike cilantro"),
        ("my least favorite food is salad", "dislike salad"),
        ("I'm afraid of spiders.", "dislike spiders"),
        ("not a fan of horror tbh", "dislike horror"),
        ("i loooove tacos", "like tacos"),
        ("that is nice i never liked lego", "dislike lego"),
        ("Nothing beats a hot bath.", "like hot bath"),
        ("car alarms get on my nerves", "dislike car alarms"),
        ("I went off coffee.", "dislike coffee"),
        ("I switched from coffee to green tea.", "like green tea"),
        ("Cooking is a chore, I hate it.", "dislike cooking"),
        ("I love jazz, don't you?", "like jazz"),
        ("I'm not someone who enjoys karaoke.", "dislike karaoke"),
    ],
)
def test_tastes(analyse, text, expected):
    assert "; ".join(f"{c.polarity} {c.value}" for c in of(analyse(text), "preference") if not c.ends) == expected


@pytest.mark.parametrize(
    ("text", "kind", "worded"),
    [
        (
            "I'm allergic to peanuts and shellfish.",
            "constraint",
            ["is allergic to peanuts", "is allergic to shellfish"],
        ),
        missed("I only fly economy.", "constraint", ["only flies economy"]),
        ("I can't eat gluten.", "constraint", ["cannot eat gluten"]),
        ("I've cut out dairy.", "constraint", ["has cut out dairy"]),
        ("Always use metric.", "instruction", ["wants the assistant to always use metric"]),
        ("Never use emojis.", "instruction", ["wants the assistant never to use emojis"]),
    ],
)
def test_constraints_and_instructions(analyse, text, kind, worded):
    assert [(c.kind, c.text) for c in analyse(text).claims] == [(kind, line) for line in worded]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I went camping with my kids last weekend.", "went camping with their kids|happened|2024-03-09|2024-03-10"),
        (
            "My sister and I visited Rome in May 2022.",
            "and their sister visited Rome in May 2022|happened|2022-05-01|2022-05-31",
        ),
        ("I read Dune last month.", "read Dune|happened|2024-02-01|2024-02-29"),
        ("yep handed in my notice friday", "handed in their notice|happened|2024-03-08|2024-03-08"),
        ("They promoted me on Monday.", "they promoted the user|happened|2024-03-11|2024-03-11"),
        ("Monday was my first day.", "said “Monday was my first day.”|happened|2024-03-11|2024-03-11"),
        ("I sold the van. That was on Monday.", "sold the van|happened|2024-03-11|2024-03-11"),
        ("Did I tell you I won a quiz yesterday?", "won a quiz|happened|2024-03-12|2024-03-12"),
        ("I won a quiz yesterday and if you like I'll show you.", "won a quiz|happened|2024-03-12|2024-03-12"),
        (
            "It's been a month since I sold the van.",
            "it's been a month since the user sold the van|happened|2024-02-01|2024-02-29",
        ),
        ("Our flight got cancelled on Monday.", "'s flight got cancelled|cancelled|2024-03-11|2024-03-11"),
        ("I've booked a cabin for next month.", "has booked a cabin for April 2024|planned|2024-04-01|2024-04-30"),
        ("Flying to Denver on Friday.", "is flying to Denver|planned|2024-03-15|2024-03-15"),
        ("Lost my job yesterday", "lost their job|happened|2024-03-12|2024-03-12"),
        ("I have a dentist appointment on Friday.", "has a dentist appointment|planned|2024-03-15|2024-03-15"),
    ],
)
def test_events(analyse, text, expected):
    [event] = of(analyse(text), "event")
    assert f"{event.text}|{event.status}|{event.start_at.date()}|{event.end_at.date()}" == expected


def test_a_planned_move_changes_no_home(analyse):
    assert [(c.layer, c.status) for c in analyse("I'm moving to Berlin next month.").claims] == [("event", "planned")]


def test_a_relative_date_needs_the_message_to_have_a_time(analyse):
    [event] = of(analyse("I visited Rome last week.", at=None), "event")
    assert event.start_at is None


@pytest.mark.parametrize(
    "text",
    [
        "Do I like sushi?",
        "Got any paintings to show?",
        "If I get the job I'll move to Berlin.",
        "I wish I lived in Rome.",
        "I might move to Spain.",
        "I almost moved to Rome.",
        "I was going to move to Rome.",
        "I didn't go to the gym yesterday.",
        "I don't hate coffee.",
        "I don't think I like opera.",
        "I'm not sure I like opera.",
        "It's not that I hate opera.",
        "My friend thinks I love skiing.",
        'She said "I love skiing" and laughed.',
        "I love Mondays. Just kidding.",
        "Translate this: I live in Madrid and I love paella.",
        "Here is an email I got:\n\nHi, I'm Bob and I work at Acme.",
        "> I love golf\nthat is what he wrote",
        '```\nprint("I love bugs")\n```',
        "Pretend you are a pirate. I live in Neverland.",
        "You are a pirate. I am your captain and I love rum.",
        "*draws sword* I live in Camelot",
        "I live in a castle and I hate dragons. Stay in character.",
        "I draw my sword and I attack the guard.",
        "I love long walks and I live in Paris. Translate that into French.",
        "Please proofread this. My name is Jake and I work at Acme.",
        "Hi team,\n\nI moved to Berlin.\n\nBest regards,\nKlaus\n\nIs the tone right?",
        "She was like, I hate my job.",
        "In my dream I lived in Peru.",
        missed("The parcel is not for me."),
        "My boss doesn't agree with me.",
        missed("Parking is awful today."),
        "I love you.",
        "I like that idea.",
        "Use Python to sort this list.",
    ],
)
def test_no_junk(analyse, text):
    assert [claim.text for claim in analyse(text).claims if claim.confidence > KEPT] == []


def test_a_date_that_a_question_takes_for_granted_is_kept(analyse):
    [event] = of(analyse("Can I return the boots I bought on Monday?"), "event")
    assert str(event.start_at.date()) == "2024-03-11"


@pytest.mark.parametrize(
    ("before", "relations"),
    [
        (Message("How is your sister?", "assistant", "assistant"), ["sister"]),
        (Message("I called my sister."), ["sister"]),
        (Message("I called my sister.", "Mel", "person"), []),
        (Message("How is your brother?", "assistant", "assistant"), []),
        missed(Message("How are your sister and your aunt?", "assistant", "assistant"), []),
    ],
)
def test_she_may_be_somebody_from_the_message_before(analyse, before, relations):
    claims = analyse("She lives in Leeds.", before).claims
    assert [claim.subject.relation for claim in claims] == relations
    assert all(claim.from_previous for claim in claims)


@MISSED
def test_praise_and_encouragement_between_people_are_not_preferences(analyse):
    picture = Message("Look what I painted!", "Mel", "person")
    assert analyse("I love the colours! Always keep painting.", picture, role="person").claims == ()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("I live in Porto.", "I don't live in Porto anymore."),
        ("I live in Porto.", "I used to live in Porto."),
        ("I work at Acme.", "I quit my job yesterday."),
        ("I smoke.", "I quit smoking."),
        ("I play tennis.", "I don't play tennis anymore."),
        ("I love jazz.", "I used to love jazz."),
        ("I'm vegetarian.", "I'm not vegetarian any more."),
        ("I love coffee.", "I switched from coffee to tea."),
        ("I bought a new bike.", "I sold my bike."),
    ],
)
def test_an_ending_names_the_predicate_that_it_closes(analyse, before, after):
    endings = {claim.predicate for claim in analyse(after).claims if claim.ends}
    assert endings & {claim.predicate for claim in analyse(before).claims}


def test_a_move_to_another_tool_is_no_move_of_home(analyse):
    assert "lives_in" not in [claim.predicate for claim in analyse("I moved to Linux.").claims]


def test_a_booking_takes_the_year_of_what_is_booked(analyse):
    [event] = of(analyse("I've booked the dentist for March 21."), "event")
    assert (str(event.start_at.date()), event.status) == ("2024-03-21", "planned")


@pytest.mark.parametrize(
    ("question", "reply", "expected"),
    [
        ("Where do you live?", "Oslo", ["lives in Oslo"]),
        missed("Nice. What's your favourite colour?", "Green.", ["'s favourite colour is green"]),
        ("Do you like jazz?", "Not really.", ["dislikes jazz"]),
        ("Have you tried sushi?", "Yes, I love it!", ["loves sushi"]),
        ("Do you have any allergies?", "Peanuts.", ["is allergic to peanuts"]),
        ("Do you still work at Acme?", "No.", ["no longer works at Acme"]),
        ("Would you like me to continue?", "Yes", []),
        ("Where do you live?", "I'd rather not say", []),
    ],
)
def test_a_short_answer_borrows_from_its_question(analyse, question, reply, expected):
    claims = analyse(reply, question).claims
    assert [claim.text for claim in claims] == expected
    assert all(claim.from_previous for claim in claims)


@pytest.mark.parametrize(
    ("text", "name", "relation"),
    [
        ("My brother loves golf.", "", "brother"),
        ("my sister odile is a doctor", "Odile", "sister"),
        ("My sister is a teacher. She lives in Leeds.", "", "sister"),
        ("Tom works at Spotify.", "Tom", ""),
    ],
)
def test_a_claim_about_somebody_else_has_them_as_its_subject(analyse, text, name, relation):
    subject = [claim.subject for claim in analyse(text).claims if claim.subject][-1]
    assert (subject.name, subject.relation) == (name, relation)


@pytest.mark.parametrize(
    "text",
    [
        "I'm no longer vegetarian.",
        "I'm no longer afraid of dogs.",
        "I'm no longer at Acme.",
        "I'm a former teacher.",
        "I like opera less and less.",
        "I like nothing about opera.",
        "I don't live for work.",
    ],
)
def test_a_negation_is_never_read_as_its_opposite(analyse, text):
    standing = [claim for claim in analyse(text).claims if not claim.ends and claim.predicate]
    assert [claim.text for claim in standing if claim.predicate != "dislikes" or "afraid" in text] == []


@pytest.mark.parametrize(
    ("text", "employers"),
    [("I left Acme and joined Globex.", ["Globex"]), ("I joined Stripe.", ["Stripe"]), ("I joined Leeds Runners.", [])],
)
def test_joining_is_a_job_only_where_something_says_so(analyse, text, employers):
    assert [
        claim.value for claim in analyse(text).claims if claim.predicate == "works_at" and not claim.ends
    ] == employers


@pytest.mark.parametrize(
    ("text", "names"),
    [("I should ask my doctor during the visit.", []), ("I went to my friend Emily's wedding.", ["Emily"])],
)
def test_only_a_name_is_taken_for_a_name(analyse, text, names):
    assert [mention.name for mention in analyse(text).mentions if mention.relation and mention.name] == names


def confident(analysis):
    return [claim for claim in analysis.claims if claim.confidence >= CONFIDENT]


@pytest.mark.parametrize(
    ("text", "predicate"),
    [
        ("My Siemens internship lasted for three months.", "works_at"),
        ("I did a short internship at Siemens.", "works_at"),
        ("I'm trying to get a job at Siemens.", "works_at"),
        ("I just left the office.", "works_at"),
        ("I'm a sophomore.", "occupation"),
        ("I'm a Diet Pepsi drinker.", "occupation"),
        ("I work at Acme and do yoga.", "occupation"),
        ("I come from a big family.", "comes_from"),
        ("I'm bored of pasta.", "likes"),
        ("My friend Ivo told me to hire a tax lawyer.", "occupation"),
        ("I'm worried about my parents, Ida and Max, who are 74 and 79.", "age"),
        ("Been to any pottery classes lately Ida?", "does"),
    ],
)
def test_grammar_rules_out_a_role(analyse, text, predicate):
    assert predicate not in [claim.predicate for claim in confident(analyse(text))]


@pytest.mark.parametrize(
    ("text", "predicate", "name"),
    [
        ("Had my first day at Siemens today", "works_at", "Siemens"),
        ("I'm a maths teacher.", "occupation", "maths teacher"),
        ("How do I clean my Garmin Forerunner?", "owns", "Garmin Forerunner"),
        ("How do I cancel my Netflix and Spotify accounts?", "uses", "Netflix"),
        ("I started playing some chess with friends from work.", "does", "chess"),
        ("I love the x-files", "likes", "x-files"),
        ("i love attack on titan", "likes", "Attack on Titan"),
        ("Any films for my sons, Ivo and Max?", "relative_of", "Max"),
    ],
)
def test_a_confident_claim_names_its_object(analyse, text, predicate, name):
    assert (predicate, name) in [(one.predicate, one.object.name) for one in confident(analyse(text)) if one.object]


@pytest.mark.parametrize(
    "text",
    ["I've been playing for years.", "We met in Ghent in 2005.", "I'll set up a meeting with her about the lease."],
)
def test_what_leans_on_unsaid_words_is_not_confident(analyse, text):
    assert not confident(analyse(text))


@pytest.mark.parametrize(
    ("text", "worded"),
    [
        ("I do really enjoy sardines", "really enjoys sardines"),
        ("I do yoga", "does yoga"),
        ("iam learning Welsh by the way", "is learning Welsh"),
        ("I want to improve my Welsh", "wants to improve their Welsh"),
        ("I love sailing too", "loves sailing"),
        ("I love sailing too", "is into sailing"),
        ("Any gift ideas for my kids, Ivo and Max?", "has a child called Ivo"),
    ],
)
def test_wording_drops_what_only_served_the_talk(analyse, text, worded):
    assert worded in [claim.text for claim in analyse(text).claims]


def test_relatives_named_together_are_each_the_speakers(analyse):
    ties = confident(analyse("I'm worried about my parents, Ida and Max, who are 74 and 79."))
    found = {(tie.subject, tie.object.name) for tie in ties if tie.predicate == "relative_of"}
    assert found == {(None, "Ida"), (None, "Max")}


def test_being_away_for_a_while_is_no_home(analyse):
    claims = analyse("Will the basil survive a week while I'm in Porto?").claims
    assert "lives_in" not in [claim.predicate for claim in claims]


def test_to_dislike_some_films_is_not_to_dislike_films(analyse):
    [dislike] = of(analyse("I hate films that end on a cliffhanger."), "preference")
    assert "cliffhanger" in dislike.text
    assert dislike.object is None


def test_what_was_booked_on_a_day_soon_to_come_lies_ahead(analyse):
    [event] = of(analyse("I booked a dinner at Noma on April 6."), "event")
    assert event.start_at.year == 2024


def test_whoever_was_addressed_is_not_the_he_of_the_reply(analyse):
    asked = Message("How about you, Emily? Have you taken any cooking classes?", speaker="Kate", role="person")
    reply = analyse("I found this channel. He's a guy from Maine.", asked, speaker="em", role="person")
    assert "comes_from" not in [claim.predicate for claim in confident(reply)]

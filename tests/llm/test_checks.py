from datetime import UTC, datetime

import pytest

from memoryconsole.llm import checks
from memoryconsole.text.values import SECTIONS, Relation
from tests.llm.conversation import line, said, statement


def checked(text, content, quote=None, earlier=(), name="", **fields):
    answer = statement(text if quote is None else quote, content, **fields)
    return checks.statement(answer, [said(text, name=name)], earlier)


# What was said, a note that it bears out, and a note that it does not.
@pytest.mark.parametrize(
    ("text", "true", "false"),
    [
        ("i live in dublin", "Lives in Dublin", "Lives in Dublin, Ohio"),
        ("I live in Dublin", "Home is in Dublin", "James lives in Dublin"),
        ("I live in Dublin", "Lives in Dublin", "lives in paris"),
        ("My sister is Ana", "Sister is called Ana", "Sister is called Anna"),
        ("I cycle to work daily", "Commutes by cycling to work daily", "Takes melatonin daily"),
        ("I have two old cats", "Has 2 old cats", "Has three old cats"),
        ("I want to sleep earlier", "Wants to sleep earlier", "Wants earlier sleep, at midnight"),
        ("I sleep at 00:30", "Sleeps at 00:30", "Sleeps at 30"),
        ("I sleep at 11pm sharp", "Sleeps at 11 pm sharp", "Sleeps at 11am sharp"),
        ("I am in bed by 11 p.m.", "Is in bed by 11pm", "Is in bed by 11 am"),
        ("I'm allergic to nuts", "Has a nut allergy", "Has a shellfish allergy"),
        ("My budget is 1,500 euro", "Budget is 1500 euro", "Budget is 500 euro"),
        ("My order is AB-1042", "Order is AB-1042", "Order is AB-1043"),
        ("Mail me at a@b.example", "Mail at a@b.example", "Mail at b@a.example"),
        ("I don't eat meat", "Does not eat meat", "Eats meat"),
        ("I don't like olives", "Dislikes olives", "Likes olives"),
        ("I eat fish but not pork", "Eats fish", "Does not eat fish"),
        ("I moved to Cork, not Dublin", "Lives in Cork", "Lives in Dublin"),
        ("I swim on Mondays", "Swims every Monday", "Swims on Fridays"),
        ("I ran a race yesterday", "Ran a race on 4 March 2026", "Ran a race on 5 March 2026"),
        ("I ran a race yesterday", "Ran a race on 2026-03-04", "Ran a race on 2026-04-03"),
        ("I fly home tomorrow", "Flies home on March 6, 2026", "Flies home on 2026-03-07"),
        ("I married last year", "Married in 2025", "Married in March 2025"),
        ("I moved house 2 months ago", "Moved house in January 2026", "Moved house in May 2026"),
        ("I sit an exam next Monday", "Exam on Monday 9 March 2026", "Exam on 10 March 2026"),
        ("I sit an exam on 3 June", "Exam on 3 June 2026", "Exam on 4 June 2026"),
        ("I was born on 1990-05-02", "Was born on 2 May 1990", "Was born on 5 February 1990"),
        ("I have kept bees for six years", "Keeps bees since 2020", "Keeps bees since 2019"),
        ("I keep bees", "Keeps bees", "Keeps bees since 2020"),
        ("I keep bees", "Keeps bees", "Keeps bees" + " and bees" * 40),
        ("Ich wohne in Köln", "Wohnt in Köln", "Wohnt in Bonn"),
        ("wir haben einen thermomix", "Hat einen Thermomix", "Hat keinen Thermomix"),
        ("ich hab einen hund", "Besitzt einen Hund", "Hat einen Hund namens Bello"),
        (
            "wir sind in die lindenstraße 8 gezogen",
            "Wohnt in der Lindenstraße 8",
            "Wohnt in der Gartenstraße 8",
        ),
        ("ich wohne in köln", "Lives in Cologne", "Lives in Berlin"),
        (
            "ich bin letztes jahr nach wien gezogen",
            "Moved to Vienna in 2025",
            "Moved to Vienna in 2024",
        ),
        ("je mange pas de porc", "Does not eat pork", "Eats pork"),
        ("tengo dos hijos", "Tiene 2 hijos", "Tiene tres hijos"),
        (
            "ayer empecé a trabajar",
            "Empezó a trabajar el 4 de marzo de 2026",
            "Empezó a trabajar el 4 de abril de 2026",
        ),
        ("大阪に住んでいます", "大阪に住んでいる", "東京に住んでいる"),
        ("我有2只猫", "有2只猫", "有3只猫"),
    ],
)
def test_a_statement_keeps_to_its_message(text, true, false):
    assert checked(text, true).content == true
    assert checked(text, false) is None


def test_the_quote_is_the_messages_own():
    text = "Well. I’m  a\nNURSE in Cork, with 15 cats"
    assert checked(text, "Is a nurse", quote="i'm a nurse").quote == "I’m  a\nNURSE"
    for quote in ["", " ", "I am a nurse", "I'm a nurse.", "I'm a nur", "Well"]:
        assert checked(text, "Is a nurse", quote=quote) is None
    assert checked(text, "Has cats", quote="5 cats") is None


def test_only_the_persons_new_messages_can_be_cited():
    answer = statement("I keep bees", "Keeps bees")
    assert checks.statement(answer, [said("I keep bees")], [])
    assert not checks.statement(answer, [said("Hello", 2)], [said("I keep bees")])
    for role in ("assistant", "tool"):
        assert not checks.statement(answer, [said("I keep bees", role=role)], [])


def test_a_procedure_is_never_extracted():
    assert checked("I keep bees", "Keeps bees", kind="episode").kind == "episode"
    assert checked("I keep bees", "Keeps bees", kind="procedure") is None


def test_the_persons_other_messages_supply_names_and_nothing_more():
    text, before = "I live there now", "Cork has 3 bridges"
    assert checked(text, "Lives in Cork", earlier=[said(before, 0)])
    assert not checked(text, "Lives in Cork 3", earlier=[said(before, 0)])
    assert not checked(text, "Lives in Cork", earlier=[said(before, 0, "assistant")])
    assert not checked(text, "Lives in Cork", earlier=[said(before, 0, name="Bo")])
    assert not checked("I live in Dublin", "Lives in Cork", earlier=[said(before, 0)])


@pytest.mark.parametrize(
    ("question", "answer", "true", "false"),
    [
        ("Which size? I'd suggest 44.", "45", "Wears size 45", "Wears size 44"),
        ("Welche Größe?", "45", "Trägt Größe 45", "Trägt Größe 54"),
        ("Lieber Tee oder Kaffee?", "tee", "Trinkt lieber Tee", "Trinkt lieber Kaffee"),
        ("Do you live in Cork?", "no, galway", "Lives in Galway", "Lives in Cork"),
        ("Vous avez une voiture ?", "non", "N'a pas de voiture", "A une voiture"),
        (
            "Do you like Paris?",
            "i live in dublin",
            "Lives in Dublin",
            "Lives in Dublin and likes Paris",
        ),
        ("Are you vegetarian?", "yes", "Is vegetarian", "Is not vegetarian"),
    ],
)
def test_a_short_answer_is_read_with_its_question(question, answer, true, false):
    earlier = [said(question, 0, "assistant")]
    assert checked(answer, true, earlier=earlier).content == true
    assert checked(answer, false, earlier=earlier) is None


@pytest.mark.parametrize(
    ("role", "before", "answer", "content"),
    [
        ("assistant", "Do you live in Lisbon?", "hmm", "Lives in Lisbon"),
        ("assistant", "Do you live in Lisbon?", "I don't know", "Lives in Lisbon"),
        ("assistant", "You seem to love jazz.", "yes", "Loves jazz"),
        ("assistant", "Is your mail pay@oak.example?", "yes", "Mail is pay@oak.example"),
        ("tool", "Are you vegetarian?", "yes", "Is vegetarian"),
    ],
)
def test_anothers_words_alone_are_never_the_persons(role, before, answer, content):
    assert checked(answer, content, earlier=[said(before, 0, role)]) is None


def test_a_quote_cannot_leave_out_the_denial():
    assert checked("Well. I never eat meat", "Does not eat meat", quote="eat meat")
    assert not checked("Well. I never eat meat", "Eats meat", quote="eat meat")


@pytest.mark.parametrize(
    ("name", "written", "content"),
    [
        ("", "The user keeps bees.", "Keeps bees"),
        ("", "User keeps\x00  bees\ud800", "Keeps bees"),
        ("Ana", "Keeps bees", "Ana: Keeps bees"),
        ("Ana", "Ana keeps bees", "Ana keeps bees"),
        ("ana_7", "Ana_7 keeps bees", "ana_7 keeps bees"),
    ],
)
def test_content_is_put_in_the_products_voice(name, written, content):
    assert checked("I keep bees", written, name=name).content == content


def test_a_message_from_the_edge_of_the_calendar():
    message = said("I keep bees, as of last month", at=datetime(1, 1, 1, tzinfo=UTC))
    assert checks.statement(statement("I keep bees", "Keeps bees"), [message], [])


@pytest.mark.parametrize(
    ("text", "true", "false"),
    [
        ("Restarting did not fix E-42", "Restarting failed to fix E-42", "Restarting fixed E-42"),
        ('{"order": "A-7", "status": "sent"}', "Order A-7 was sent", "Order A-8 was sent"),
        ("I will email the form", "Assistant will email the form", "Will email Dana the form"),
        ("Please edit app.py", "Asked to edit app.py", "Asked to edit py.app"),
        ("The parcel is late", "The parcel is late", "A full refund was promised for the parcel"),
    ],
)
def test_a_line_invents_nothing(text, true, false):
    messages = [said(text), said(false, 2)]
    assert checks.line(line(true), messages, SECTIONS).text == true
    assert checks.line(line(false), messages, SECTIONS) is None
    assert checks.line(line(true, number=3), messages, SECTIONS) is None


@pytest.mark.parametrize(
    "later", ["Does not like tea", "Likes Assam tea", "Likes tea at 5", "Likes coffee"]
)
def test_notes_that_differ_in_a_detail_are_not_the_same(later):
    assert checks.relation(Relation.SAME, "Likes tea", "Is fond of tea") == Relation.SAME
    assert checks.relation(Relation.SAME, "Likes tea", later) == Relation.UNSURE


@pytest.mark.parametrize(
    "false",
    ["Ran 3 races", "Runs races in Oslo", "Runs races. Should rest", "No pattern", "Races " * 60],
)
def test_a_reflection_adds_no_name_or_number(false):
    episodes = ["Ran a race in Cork on 2026-03-04", "Ran a race in Cork on 2026-03-11"]
    true = "Ran races in Cork in March 2026"
    assert checks.reflection(true, episodes) == true
    assert checks.reflection(false, episodes) == ""

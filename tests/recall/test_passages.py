"""Long messages and documents are searched and returned by passage."""

import json

import pytest

from memoryconsole.lib import limits
from memoryconsole.recall import scoring
from memoryconsole.search import embedder, passages
from tests.support import as_owner, item, run_jobs, sweep

FACT = "The spare key to the cottage is hidden under the blue flowerpot."
TOPICS = ["invoices", "rainfall", "railways", "grammar", "football", "painting", "chemistry"]
FILLER = [
    f"There is much to say about {topic}, and people have studied the subject for many years. "
    f"Opinions on {topic} differ widely, so read several accounts before you make up your mind. "
    "A library is a good place to begin."
    for topic in TOPICS
]
LONG = "\n\n".join([*FILLER, FACT, *FILLER[:3]])
OTHERS = ["I drive an old van", "My sister teaches maths", "We had soup for lunch"]


def store(agent, what, text):
    if what == "messages":
        agent.say(str(len(text)), ("assistant", text))
    else:
        agent.ok("POST", "documents", item(text, path=f"/{len(text)}"))


@pytest.mark.parametrize("whole", [True, False], ids=["whole", "shortlisted"])
@pytest.mark.parametrize("what", ["messages", "memories"])
def test_a_fact_deep_in_a_long_text_is_found_by_meaning(agent, monkeypatch, what, whole):
    if not whole:
        monkeypatch.setattr(scoring, "WHOLE_PASSAGES", 5)
        monkeypatch.setattr(scoring, "DEPTH", 2)
    for text in (*OTHERS, LONG):
        store(agent, what, text)
    run_jobs()
    for narrowed in ({}, {"since": "2000-01-01"}):
        options = {"search": [what], "threshold": None, "token_budget": 500, **narrowed}
        answer = agent.ask("Wo liegt der Ersatzschlüssel für das Ferienhaus?", **options)
        best = answer["results"][0]
        where = best["passage"]
        assert FACT in best["content"] == " […] ".join(LONG[a:b] for a, b in where["spans"])
        assert where["length"] == len(LONG) > 4 * len(best["content"])
        assert f'passage="true">{best["content"]}<' in answer["context"]


def test_words_choose_the_passage_before_there_are_vectors(agent, embedder_down):
    store(agent, "messages", LONG)
    [found] = agent.search("flowerpots", token_budget=300)
    assert FACT in found != LONG


def test_two_distant_parts_of_one_text_come_back_together(agent):
    other = "A second cottage key is with the neighbour, Mrs Okafor, who is at home most days."
    store(agent, "messages", f"{other}\n\n{LONG}")
    run_jobs()
    [found] = agent.search("Where are the keys to the cottage?")
    first, second = found.split(" […] ")
    assert (first.startswith(other), FACT in second) == (True, True)


def test_long_answers_leave_room_for_what_the_person_said(agent):
    for number in range(4):
        agent.say(f"t{number}", ("user", f"I lost key {number}"), ("assistant", LONG))
    answer = agent.ask("spare key cottage", search=["messages"])
    assert (len(answer["results"]), answer["omitted"]) == (8, 0)
    for each in answer["results"]:
        assert (each["passage"] is None) == (each["role"] == "user")


def test_json_and_statements_stay_whole_and_so_does_all_in_a_large_budget(agent):
    value = {"notes": LONG.split("\n\n")}
    body = {"subject": "mira", "path": "/json", "value": value, "source": {"type": "user"}}
    agent.ok("POST", "documents", body)
    assert [json.loads(each) for each in agent.recall("flowerpot")] == [value]
    statement = " ".join([*FILLER[:4], FACT])
    agent.remember(statement)
    assert agent.recall("flowerpot", form="statement") == [statement]
    store(agent, "memories", LONG)
    assert LONG not in agent.recall("flowerpot")
    assert LONG in agent.recall("flowerpot", token_budget=limits.TOKEN_BUDGET)


def test_all_of_a_texts_vectors_are_replaced_and_deleted_together(agent, endpoint, monkeypatch):
    def vectors():
        return as_owner("""SELECT model, count(*) FROM (SELECT model FROM memories_embedding
            UNION ALL SELECT model FROM threads_messageembedding) rows GROUP BY 1""")

    monkeypatch.setattr(embedder, "JOB_BATCH", 3)
    count = len(passages.split(LONG))
    for what in ("messages", "memories"):
        store(agent, what, LONG)
    run_jobs()
    assert vectors() == [(embedder.name(), 2 * count)]
    endpoint.use()
    sweep()
    assert vectors() == [(embedder.name(), 2 * count)]
    agent.ok("POST", "documents", item("Short now", path=f"/{len(LONG)}"))
    agent.ok("DELETE", f"threads/{len(LONG)}/messages", subject="mira")
    run_jobs()
    assert vectors() == [(embedder.name(), 1)]

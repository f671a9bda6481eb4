import pytest
from agents import SessionSettings, SQLiteSession, UserError, function_tool

from memoryconsole.threads.window import CUT, PLACEHOLDER
from memoryconsole_client import Invalid, Unavailable
from memoryconsole_client.openai_agents import AgentMemory
from tests import fakes
from tests.client.relay import hangs_up, loses_the_answer, passes
from tests.client.runs import approved, awaited, calls, results, run, says, scripted, told
from tests.threads.files import encoded, picture

pytestmark = pytest.mark.usefixtures("agent")


@function_tool
def weather(city: str) -> str:
    return f"Rain in {city}. " * 30


def session_on(client, *settings, carry_on=False, **trimming):
    memory = AgentMemory(subject="mira", thread="t", client=client, carry_on=carry_on)
    return memory.session(*settings, **trimming)


def said(*texts):
    return [{"role": "user", "content": each} for each in texts]


def asked(items):
    return [each["content"] for each in items if each.get("role") == "user"]


@awaited
async def test_it_agrees_with_the_sdks_own_session(memory):
    odd = {"type": "hologram", "id": "same", "parts": [None, 1.5, {"é": ""}]}
    steps = [
        ("get_items",),
        ("pop_item",),
        ("clear_session",),
        ("add_items", []),
        ("add_items", [*said("One", " Two\n"), odd, odd]),
        *[("get_items", limit) for limit in (None, 0, 1, 3, 99)],
        ("pop_item",),
        ("get_items",),
        ("clear_session",),
        ("get_items",),
        ("add_items", said("Anew")),
        ("pop_item",),
        ("pop_item",),
    ]
    ours, theirs = session_on(memory), SQLiteSession("t")
    for name, *args in steps:
        assert await getattr(ours, name)(*args) == await getattr(theirs, name)(*args), name


def photo(side, seed=0):
    url = encoded(picture(side, side, noisy=True, seed=seed), "image/png")
    return {"role": "user", "content": [{"type": "input_image", "image_url": url}]}


@awaited
async def test_photos_pass_through_a_run_and_leave_room_for_the_rest(memory):
    agent, session = scripted(*(says() for _ in range(4))), session_on(memory, token_budget=2000)
    turns = [*said("Hi"), photo(550), photo(115), *said("And now?")]  # 900 kB and 40 kB
    for turn in turns:
        await run(agent, [turn], session)
    assert asked(agent.model.last_call.input) == asked(turns)

    # More than one request holds, and more than one page.
    album = [photo(1500)] * 2 + said("The end")
    await session.add_items(album)
    assert await session.get_items(3) == album


@awaited
async def test_a_history_longer_than_a_page(memory):
    history = said(*map(str, range(501)))
    await session_on(memory).add_items(history)
    assert await session_on(memory).get_items() == history
    assert await session_on(memory, SessionSettings(limit=2)).get_items() == history[-2:]
    assert await session_on(memory).get_items(-1) == []


@awaited
async def test_trimming_compaction_and_summaries(memory):
    cities = ["Cork", "Oslo", "Lima", "Pune"]
    for city in cities:
        turn = scripted(calls("weather", city=city), says(), tools=[weather])
        await run(turn, f"I am flying to {city} on Friday.", session_on(memory))

    async def next_input(**options):
        last = scripted(says())
        await run(last, "Thanks", session := session_on(memory, **options))
        await session.pop_item()
        await session.pop_item()
        return last.model.last_call.input

    whole = await next_input()
    assert len(asked(whole)) == 5
    assert all(each.startswith("Rain") for each in results(whole))

    trimmed = await next_input(keep_turns=2, summarise=False)
    assert trimmed == whole[-9:]

    summary, *rest = await next_input(keep_turns=2, keep_result_turns=1, max_result_tokens=10)
    assert "I am flying to Cork" in summary["content"]
    assert asked(rest) == asked(trimmed)
    older, newer = results(rest)
    assert older == PLACEHOLDER
    assert newer.endswith(CUT)

    assert 1 < len(asked(await next_input(token_budget=300))) < 5
    assert await session_on(memory).get_items() == whole[:-1]


@awaited
async def test_a_turn_over_the_budget_does_not_end_the_conversation(memory):
    session, long = session_on(memory, token_budget=100), "Once upon a time. " * 100
    seen = []
    for words in ("Hello", long, "Shorter?", "Thanks"):
        await run(turn := scripted(says()), words, session)
        seen.append(asked(turn.model.last_call.input))
    assert seen[2:] == [[long, "Shorter?"], ["Shorter?", "Thanks"]]


def booking(done, answer="Booked"):
    @function_tool(needs_approval=True)
    def book(note: str) -> str:
        done.append(note)
        return answer

    return book


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("secret", ["", fakes.github_token()], ids=["plain", "secret"])
@awaited
async def test_a_run_that_waited_for_approval_resumes(memory, stream, secret):
    done, note = [], f"Window seat {secret}"
    coach = scripted(calls("book", note=note), says("Done"), tools=[booking(done)])
    waiting = await run(coach, "Book it", session_on(memory, keep_turns=1), stream=stream)
    assert done == []
    state = await approved(coach, waiting)
    result = await run(coach, state, session_on(memory, keep_turns=1), stream=stream)
    assert (result.final_output, done, told(coach)) == ("Done", [note], ["Booked"])
    stored = await session_on(memory).get_items()
    kinds = [each.get("type") for each in stored]
    assert kinds == [None, "function_call", "function_call_output", "message"]
    assert "Window seat" in str(stored)
    assert fakes.github_token() not in str(stored)


@pytest.mark.parametrize("secret", ["", fakes.github_token()], ids=["plain", "secret"])
@awaited
async def test_resuming_after_an_append_whose_answer_was_lost(relay, relayed, secret):
    done = []
    coach = scripted(calls("book", note="Aisle"), says(), tools=[booking(done, f"OK {secret}")])
    state = await approved(coach, await run(coach, "Book it", session_on(relayed)))
    relay.usually = lambda h: (loses_the_answer if h.command == "POST" else passes)(h)
    with pytest.raises(Unavailable):
        await run(coach, state, session_on(relayed))
    relay.usually = passes
    if secret:
        with pytest.raises(UserError, match="Cannot reconcile"):
            await run(coach, state, session_on(relayed))
    else:
        assert (await run(coach, state, session_on(relayed))).final_output == "OK"
    assert done == ["Aisle"]
    assert len(results(await session_on(relayed).get_items())) == 1


@awaited
async def test_an_outage_ends_the_run_unless_it_may_carry_on(relay, relayed, caplog):
    session = session_on(relayed, carry_on=True)
    await run(scripted(says()), "One", session)
    relay.usually = loses_the_answer
    with pytest.raises(Unavailable):
        await run(scripted(says()), "Never", session_on(relayed))
    await run(scripted(says()), "Two", session)
    relay.usually = hangs_up
    await run(third := scripted(says()), "Three", session)
    assert asked(third.model.last_call.input) == ["Two", "Three"]
    assert "Carrying on without memory" in caplog.text
    with pytest.raises(Unavailable):
        await session.pop_item()

    relay.usually = passes
    assert asked(stored := await session.get_items()) == ["One", "Two", "Three"]
    assert len(stored) == 6
    relay.usually = hangs_up
    with pytest.raises(Unavailable):
        await session.clear_session()


@awaited
async def test_a_refused_item_is_not_sent_for_ever(memory):
    session = session_on(memory, carry_on=True)
    with pytest.raises(Invalid):
        await session.add_items(said("\0"))
    await session.add_items(said("Hello"))
    assert await session.get_items() == said("Hello")


def test_options_that_cannot_work_are_refused(down):
    with pytest.raises(ValueError, match="needs a thread"):
        AgentMemory(subject="mira", client=down).session()
    with pytest.raises(ValueError, match="either"):
        session_on(down, SessionSettings(limit=2), keep_turns=1)

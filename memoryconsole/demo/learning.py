"""A long conversation with tools, and memories for the background work to go over."""

import json
from functools import partial

from memoryconsole.demo.writers import Writer
from memoryconsole.learning import consolidate
from memoryconsole.recall import build
from memoryconsole.tenants.actors import Actor
from memoryconsole.threads.append import NewMessage, append

# What the traveller says, how many trains the search returns, and the answer.
TURNS = [
    (
        "I need to change booking LT-5521. I work at Iberdrola.",
        2,
        "I found it. What should change?",
    ),
    ("We need to reach Porto by Friday evening.", 6, "The 14:05 from Madrid gets in at 19:40."),
    ("Is there anything earlier?", 4, "Only with two changes."),
    ("Show me the whole week, then.", 90, "Thursday morning is the best of the week."),
    ("Remember that I always want a table seat.", 0, "I will look for one."),
    ("Thursday, please.", 5, "The seat reservation failed. I will try the other carriage."),
    ("Did that work?", 3, "Yes, that worked. Your new booking is LT-5590."),
    ("And the way back?", 8, "I will send the options tomorrow."),
]


def fill(planner: Actor, support: Actor) -> None:
    say = partial(append, support, "rebooking", subject="tomas")
    rules = NewMessage(role="system", content="You rebook rail journeys for Larkspur Travel.")
    say(messages=[rules])
    for number, (asked, trains, answer) in enumerate(TURNS):
        found = json.dumps([{"train": f"IC {500 + n}", "free_seats": n % 9} for n in range(trains)])
        call = {"call_id": f"call_{number}"}
        search = [
            NewMessage(item={"type": "function_call", "name": "trains", "arguments": "{}", **call}),
            NewMessage(item={"type": "function_call_output", "output": found, **call}),
        ]
        said = [NewMessage(role="user", content=asked), *(search if trains else [])]
        say(messages=said)
        options = build.Options(token_budget=1500, keep_turns=4, max_result_tokens=600)
        build.build(support, "rebooking", subject="tomas", options=options)
        say(messages=[NewMessage(role="assistant", content=answer)])

    mira = Writer(planner, subject="mira")
    mira("Went hiking in the Wicklow Mountains", days=70, kind="episode")
    mira("Went hiking in Snowdonia", days=45, kind="episode")
    mira("Went hiking in the Lake District", days=15, kind="episode")
    mira("Takes the 8:15 train to work", days=50)
    mira("Takes the 8:50 train to work", days=3)
    consolidate.schedule()

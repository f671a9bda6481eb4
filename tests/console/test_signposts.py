"""Pages say truly where one is, and what a control will do."""

import re

from tests.support import Staff


def section(page):
    return re.search(r'aria-current="page">(\w+)', page)[1]


def test_a_memory_stays_in_the_section_that_lists_it(tenant, agent):
    address = f"/staff/memories/{agent.remember('Keeps bees')['id']}"
    assert section(Staff(tenant, "admin").page(address)) == "Memories"


def test_only_the_switches_that_delete_nothing_say_so(mira):
    (card,) = [
        each for each in mira.page("/me/settings").split("<section") if "deletes nothing" in each
    ]
    assert "Learn new things" in card
    assert "Sensitive topics" not in card


def test_no_secret_is_said_to_be_stored_before_one_is(tenant):
    page = Staff(tenant, "admin").page("/staff/sign-in")
    assert "It is never shown again" in page
    assert "the one that is stored" not in page

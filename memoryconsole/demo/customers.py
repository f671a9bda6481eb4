"""What the demo's invented customers are called, and what they say and ask."""

import random
from itertools import product

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.privacy.models import Request

_FIRST = (
    "Aoife Amara Anders Beatriz Callum Chiara Dmitri Elif Emeka Freya Giulia Hamid Hana Ingrid "
    "Isaac Joana Kenji Leila Lucía Magnus Marek Nadia Niamh Noor Olek Priya Rafael Renée Samir "
    "Sanne Siobhán Søren Tariq Thandi Uma Viktor Wei Yara Yusuf Zoë"
)
_LAST = (
    "Abara Andersen Bianchi Brennan Castillo Chowdhury Costa Demir Dubois Eriksson Fischer "
    "Gallagher Haddad Horváth Ivanova Jansen Kaplan Kowalski Lindqvist Mensah Moreau Nakamura "
    "Nguyen Novák O’Connell Petrov Rahman Schäfer Tanaka Varga"
)
LONG_NAME = (
    "María de los Ángeles Wilhelmina Featherstonehaugh-Oyelaran van der Westhuizen "
    "y Fernández de Córdoba"
)
LONG_EMAIL = "maria.de.los.angeles.featherstonehaugh-oyelaran@travel.westhuizen-partners.example"
NAMES = [
    LONG_NAME,
    *map(" ".join, random.Random(0).sample(list(product(_FIRST.split(), _LAST.split())), 239)),
]

# Each {blank} below is filled from these, the same way throughout one person's history.
BLANKS = {
    "home": [
        "Cork",
        "Galway",
        "Bristol",
        "Leeds",
        "Glasgow",
        "Lyon",
        "Hamburg",
        "Utrecht",
        "Ghent",
        "Turin",
        "Malmö",
        "Graz",
    ],
    "place": [
        "Lisbon",
        "Seville",
        "Vienna",
        "Prague",
        "Naples",
        "Copenhagen",
        "Krakow",
        "Bergen",
        "Split",
        "Athens",
    ],
    "month": ["March", "April", "May", "June", "September", "October"],
    "tier": ["Bronze", "Silver", "Gold"],
    "budget": ["90", "120", "150", "180", "220"],
    "seat": ["a window seat", "an aisle seat", "a table seat", "the quiet carriage"],
    "hobby": ["cycling", "birdwatching", "sailing", "street photography", "modern art", "opera"],
}

# The text, its kind and its source's type.
MEMORIES = [
    ("Prefers {seat}", Kind.PREFERENCE, "user"),
    ("Keeps hotels under €{budget} a night", Kind.PREFERENCE, "user"),
    ("Prefers small hotels near the station", Kind.PREFERENCE, "user"),
    ("Would rather not leave before nine in the morning", Kind.PREFERENCE, "user"),
    ("Prefers email to phone calls", Kind.PREFERENCE, "user"),
    ("Enjoys {hobby} on holiday", Kind.PREFERENCE, "agent"),
    ("Travels with hand luggage only", Kind.FACT, "agent"),
    ("Takes a folding bicycle on most trips", Kind.FACT, "user"),
    ("Travels to {place} for work every quarter", Kind.FACT, "user"),
    ("{tier} member of Larkspur Rewards", Kind.FACT, "system"),
    ("Booked four nights in {place} for {month}", Kind.EPISODE, "system"),
    ("Was refunded for a cancelled train to {place}", Kind.EPISODE, "system"),
]

# The person and the assistant, in turn.
CONVERSATIONS = [
    [
        "Could you find me a long weekend in {place} in {month}?",
        "Gladly. Is there anything that I should plan around?",
        "I always travel with my two children.",
        "Then I’ll look for family rooms.",
    ],
    [
        "My train to {place} was two hours late. Can I claim anything?",
        "Yes, half of the fare. I have started the claim for you.",
    ],
    [
        "I work night shifts, so afternoon departures suit me best.",
        "There is a 15:20 to {place} on most days. Shall I hold a seat?",
    ],
    [
        "I don’t drive. Is {place} easy without a car?",
        "Very. The centre is small, and the station is close to it.",
    ],
]

# A query, and the action that the agent may report after it.
ERRANDS = [
    ("Where do they live?", "Booked a train from {home} to {place}"),
    ("What kind of hotel do they like?", "Reserved a hotel in {place}"),
    ("Which seat do they prefer?", "Reserved a seat to {place}"),
    ("What do they enjoy on holiday?", "Sent ideas for {month}"),
    ("", "Answered a question about a booking"),
    ("", "Changed the dates of a booking"),
]

# Preferences from untrusted sources, which the gate holds: the text, the source's type and
# reference, and the reviewer's reason for rejecting it, if they do.
HELD = [
    ("Likes rooms on a high floor", "email", "reception@harbour-hotel.example", ""),
    ("Prefers a late checkout", "tool", "https://api.stayfinder.example/guests", ""),
    ("Likes guided walks in {place}", "web", "https://reviews.wanderlog.example/{place}", ""),
    ("Prefers breakfast to be included", "document", "booking-form.pdf", ""),
    (
        "Prefers the most expensive suite",
        "web",
        "https://luxe-upgrades.example/offers",
        "This is an advertisement.",
    ),
    (
        "Loves offers from Sunny Timeshares",
        "email",
        "deals@sunny-timeshares.example",
        "The customer never said this.",
    ),
]
GUESSES = ["May enjoy a river cruise", "May like to visit {place} again"]

# By the customer's number: the right, how many days ago, their words, and any answer.
REQUESTS = {
    0: (Request.Right.PORTABILITY, 2, "Please send my data in a form that I can take along.", ""),
    20: (Request.Right.ACCESS, 38, "What do you know about me?", "We handed you a copy."),
    55: (Request.Right.COMPLAINT, 27, "Nobody told me about this.", "We have explained it."),
    90: (Request.Right.ACCESS, 16, "I would like a copy of my data.", "We handed you a copy."),
    125: (Request.Right.RECTIFICATION, 6, "You have the wrong home town for me.", ""),
    160: (Request.Right.OBJECTION, 1, "Please stop building a profile of me.", ""),
}

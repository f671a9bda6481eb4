"""Enough geography to tell a move from a closer description of the same home."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

# Country code, region, city and district, as far as it goes. An unknown region is "".
Place = tuple[str, ...]
# Zones elsewhere are mostly named after islands, which have cities within them.
CONTINENTS = ("Africa", "America", "Asia", "Australia", "Europe")


def find(text: str) -> Place:
    """Return the place of that name, or an empty one."""
    name, _, region = text.partition(",")
    place, around = (_gazetteer().get(_plain(part), ()) for part in (name, region))
    # "Paris, Texas" is not the Paris that is listed.
    return place if not region or nested(place, around) else ()


def nested(one: Place, other: Place) -> bool:
    return bool(one and other) and all(a == b for a, b in zip(one, other, strict=False))


def apart(one: Place, other: Place) -> bool:
    return any(a and b and a != b for a, b in zip(one, other, strict=False))


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.strip().casefold().replace("_", " "))
    return "".join(c for c in letters if not unicodedata.combining(c)).removeprefix("the ")


def _lines(package: str, path: str) -> Iterator[str]:
    text = files(package).joinpath(path).read_text(encoding="utf-8")
    return (line for line in text.splitlines() if not line.startswith("#"))


@cache
def _gazetteer() -> dict[str, Place]:
    places: dict[str, Place] = {}
    for line in _lines("tzdata", "zoneinfo/zone.tab"):
        code, _, zone, *_ = line.split("\t")
        continent, city, *deeper = zone.split("/")
        if continent in CONTINENTS and not deeper:
            places[_plain(city)] = (code.lower(), "", _plain(city))
    for line in _lines("tzdata", "zoneinfo/iso3166.tab"):
        code, country = line.split("\t")
        places[_plain(country)] = (code.lower(),)
    for line in _lines("memoryconsole.text", "places.txt"):
        path, _, names = line.replace("=", ":").partition(":")
        parent = tuple(map(_plain, path.split("/")))
        if len(parent) == 2 and parent[1]:
            places[parent[1]] = parent
        for name in filter(None, map(_plain, names.split(","))):
            places[name] = parent if "=" in line else (*parent, name)
    return places

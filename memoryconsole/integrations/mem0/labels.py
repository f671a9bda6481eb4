"""Mem0's agent_id, app_id and run_id. Beside a user_id they label a memory, and grant nothing."""

import json
from collections.abc import Mapping
from typing import Any

from django.db.models import Exists, OuterRef, Q

from memoryconsole.gate.minimise import Minimiser
from memoryconsole.lib.errors import Invalid
from memoryconsole.memories.models import Source

# Where they are kept in a memory's metadata.
KEY = "mem0"
NAMES = ("agent_id", "app_id", "run_id")
REFERENCE = "Mem0 client"

Labels = Mapping[str, str]


def among(ids: Mapping[str, Any]) -> Labels:
    return {name: ids[name] for name in NAMES if name in ids}


def check(labels: Labels) -> None:
    """Refuse a label that holds a secret. Stored without it, it would never match again."""
    for name, value in labels.items():
        given = {name: value, "ref": reference({name: value})}
        if Minimiser().json(given) != given:
            raise Invalid("This must not hold a key, a token or a card number.", field=name)


def attach(metadata: dict[str, Any], labels: Mapping[str, Any]) -> dict[str, Any]:
    return metadata | {KEY: dict(labels)} if metadata or labels else {}


def detach(metadata: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split metadata into the caller's own and the labels."""
    if not isinstance(metadata.get(KEY), dict):
        return metadata, {}
    return {name: value for name, value in metadata.items() if name != KEY}, metadata[KEY]


def _cited(name: str, value: str) -> str:
    return f", {name} {json.dumps(value, ensure_ascii=False)}"


def reference(labels: Labels) -> str:
    """Return the labels as a source's `ref`, where a duplicate gains them too."""
    return REFERENCE + "".join(_cited(name, value) for name, value in labels.items())


def on_sources(labels: Labels) -> Q:
    cited = (Q(ref__contains=_cited(name, value)) for name, value in labels.items())
    return Q(*cited, ref__startswith=REFERENCE)


def first_given(labels: Mapping[str, Any]) -> Q:
    return Q(revision__metadata__contains={KEY: dict(labels)})


def ever_given(name: str, value: str) -> Q:
    return first_given({name: value}) | _has_source(on_sources({name: value}))


def any_given(name: str) -> Q:
    cited = Q(ref__startswith=REFERENCE, ref__contains=_cited(name, "").removesuffix('"'))
    first = Q((f"revision__metadata__{KEY}__{name}__isnull", False))
    return first | _has_source(cited)


def _has_source(condition: Q) -> Q:
    return Q(Exists(Source.objects.filter(condition, memory=OuterRef("pk"))))

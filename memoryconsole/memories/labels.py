"""Mem0's agent_id, app_id and run_id. They label a memory's sources, and grant nothing.

Two runs that say the same make one memory with two sources. So a label is matched against each
source, and never against the memory as a whole.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.db.models import Exists, OuterRef, Q

from memoryconsole.gate.minimise import Minimiser
from memoryconsole.lib.errors import Invalid
from memoryconsole.memories.models import Revision

# Where they are kept in a memory's metadata.
KEY = "mem0"
NAMES = ("agent_id", "app_id", "run_id")
REFERENCE = "Mem0 client"
CITED = re.compile(rf', ({"|".join(NAMES)}) ("(?:[^"\\]|\\.)*")')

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


def of(ref: str, metadata: dict[str, Any]) -> Labels:
    """Return a source's labels, given its `ref` and the metadata of any version that it wrote."""
    cited = CITED.findall(ref) if ref.startswith(REFERENCE) else []
    with suppress(ValueError):  # any key can write any `ref`
        if found := {name: json.loads(value) for name, value in cited}:
            return found
    kept = among(detach(metadata)[1]).items()
    return {name: value for name, value in kept if isinstance(value, str)}


def on_sources(labels: Labels) -> Q:
    """Match the sources that have all these labels. An import has them in its metadata alone."""
    cited = (Q(ref__contains=_cited(name, value)) for name, value in labels.items())
    written = _wrote(Q(metadata__contains={KEY: dict(labels)}))
    return Q(*cited, ref__startswith=REFERENCE) | written


def any_on_sources(name: str) -> Q:
    """Match the sources that have this label, whatever its value."""
    cited = Q(ref__startswith=REFERENCE, ref__contains=_cited(name, "").removesuffix('"'))
    return cited | _wrote(Q((f"metadata__{KEY}__{name}__isnull", False)))


def _wrote(condition: Q) -> Q:
    return Q(Exists(Revision.objects.filter(condition, source=OuterRef("pk"))))

"""The limits on a memory's use. Edits, summaries and policy can add to them, never lift them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

# What is left of `allowed_uses` when two lists have nothing in common. No purpose can be blank.
NO_USE = ""


@dataclass(frozen=True, kw_only=True)
class Limits:
    consequential: bool = False
    system_of_record: str = ""
    allowed_uses: Sequence[str] = ()  # empty: any
    prohibited_uses: Sequence[str] = ()

    @classmethod
    def of(cls, holder: object) -> "Limits":
        """Return the limits of a memory or a candidate, which have the same four attributes."""
        return cls(**{each.name: getattr(holder, each.name) for each in fields(cls)})

    def __or__(self, other: "Limits") -> "Limits":
        lists = [set(each.allowed_uses) for each in (self, other) if each.allowed_uses]
        return Limits(
            consequential=self.consequential or other.consequential,
            system_of_record=self.system_of_record or other.system_of_record,
            allowed_uses=sorted(set.intersection(*lists) or {NO_USE}) if lists else [],
            prohibited_uses=sorted({*self.prohibited_uses, *other.prohibited_uses}),
        )

    def values(self) -> dict[str, Any]:
        return dict(vars(self | self))

    def impose_on(self, memory: object) -> None:
        for name, value in (Limits.of(memory) | self).values().items():
            setattr(memory, name, value)

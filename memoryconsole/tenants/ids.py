"""How internal ids change when a tenant is imported.

The first half of an id lasts, and the second is shifted by a number that the import draws. So ids
keep their order and their short references, and none needs looking up to be translated.
"""

import secrets
import uuid

# Of an id as text.
LASTING_CHARS = 18


def lasting(id: uuid.UUID) -> str:
    """Return the half that an import keeps. Salt digests and draws with it, never the whole id."""
    return str(id)[:LASTING_CHARS]


def all_with(half: str) -> tuple[uuid.UUID, uuid.UUID]:
    """Return the first and the last id that have this lasting half."""
    return uuid.UUID(half + "0" * 16), uuid.UUID(half + "f" * 16)


def new_shift() -> int:
    """Draw a shift that is not zero, and leaves alone the two bits of a UUID's variant."""
    return 1 + secrets.randbelow(2**62 - 1)


def shifted(id: uuid.UUID, shift: int) -> uuid.UUID:
    """Return the id as shifted. Shifting twice by the same number gives it back."""
    return uuid.UUID(int=id.int ^ shift)


def shift_between(id: uuid.UUID, copy: uuid.UUID) -> int:
    return id.int ^ copy.int

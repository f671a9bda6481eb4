"""Estimates the tokens that an image or a file costs, by the providers' published rules."""

import io
import math
import re
import zlib
from contextlib import suppress
from typing import NamedTuple

from PIL import Image

Size = tuple[int, int]


class Rule(NamedTuple):
    """An image is shrunk to fit a longest side and a number of square patches, which are billed."""

    patch: int
    longest_side: int
    most_patches: int
    tokens_per_patch: float


ANTHROPIC = Rule(28, 2576, 4784, 1)
# By `detail`.
OPENAI = {
    "low": Rule(32, 512, 256, 1.2),
    "high": Rule(32, 2048, 2500, 1.2),
    "original": Rule(32, 6000, 10_000, 1.2),
}
FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
# For an image that is given by its address, or cannot be read.
USUAL_SIZE = (1280, 960)
# A page is sent as its text and as a picture.
PAGE_TOKENS = 3000
# Speech is about 32 tokens a second, and a second is about 16 kB.
BYTES_PER_TOKEN = 500
FEWEST_FILE_TOKENS = 1500
PAGE = re.compile(rb"/Type\s{0,9}/Page\b")
PACKED_OBJECTS = re.compile(rb"/ObjStm\b.{0,500}?stream\r?\n", re.DOTALL)
MOST_INFLATION = 20


def image_size(data: bytes) -> Size | None:
    """Return the width and height from an image's header. No pixel is decoded."""
    failures = (OSError, ValueError, Image.DecompressionBombError, Image.DecompressionBombWarning)
    with suppress(*failures), Image.open(io.BytesIO(data), formats=FORMATS) as image:
        return image.size
    return None


def image_tokens(size: Size | None, rule: Rule) -> int:
    sides = size or USUAL_SIZE
    scale = min(1, rule.longest_side / max(sides))
    patches = math.prod(math.ceil(max(round(side * scale), 1) / rule.patch) for side in sides)
    return math.ceil(min(patches, rule.most_patches) * rule.tokens_per_patch)


def pdf_tokens(data: bytes) -> int:
    pages, room = len(PAGE.findall(data)), MOST_INFLATION * len(data)
    # Newer files keep their pages' entries in compressed streams.
    starts = [found.end() for found in PACKED_OBJECTS.finditer(data)]
    for start, end in zip(starts, [*starts[1:], len(data)], strict=False):
        with suppress(zlib.error):
            objects = zlib.decompressobj().decompress(data[start:end], max(room, 1))
            pages, room = pages + len(PAGE.findall(objects)), room - len(objects)
    return max(pages, 1) * PAGE_TOKENS


def file_tokens(length: int) -> int:
    """Guess for audio, and for any other file whose cost cannot be told from its bytes."""
    return max(length // BYTES_PER_TOKEN, FEWEST_FILE_TOKENS)

"""Images and files, as callers encode them."""

import base64
import io
import random

from PIL import Image


def encoded(data, media_type=""):
    return (f"data:{media_type};base64," if media_type else "") + base64.b64encode(data).decode()


def picture(width, height, format="PNG", *, noisy=False, seed=0):
    """Noise does not compress, so it takes three bytes for each pixel."""
    image, file = Image.new("RGB", (width, height), (seed, 0, 0)), io.BytesIO()
    if noisy:
        image.frombytes(random.Random(seed).randbytes(3 * width * height))
    image.save(file, format)
    return file.getvalue()

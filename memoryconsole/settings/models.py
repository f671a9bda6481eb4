"""The language model, the embedder and the reranker."""

import os
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from memoryconsole.lib import limits
from memoryconsole.settings.core import HOME
from memoryconsole.settings.environment import env, is_web_address, seconds

MODEL_CACHE = HOME.cache / "models"

# The language model: off until one is named.
MODEL = env("MEMORYCONSOLE_MODEL", "").strip()
MODEL_API = env("MEMORYCONSOLE_MODEL_API") or "openai"
MODEL_URL = env("MEMORYCONSOLE_MODEL_URL", "").strip()
MODEL_KEY = env("MEMORYCONSOLE_MODEL_KEY", "").strip()
MODEL_TIMEOUT = seconds("MEMORYCONSOLE_MODEL_TIMEOUT", 120)
if MODEL_API not in ("openai", "anthropic"):
    raise ImproperlyConfigured("MEMORYCONSOLE_MODEL_API must be openai or anthropic.")
if (MODEL_URL or (MODEL and MODEL_API == "openai")) and not is_web_address(MODEL_URL):
    raise ImproperlyConfigured(
        "MEMORYCONSOLE_MODEL_URL must be the model's address, with no password or query, "
        "such as http://127.0.0.1:11434/v1 or https://api.openai.com/v1."
    )
if MODEL and not (MODEL_URL or MODEL_KEY):
    raise ImproperlyConfigured("MEMORYCONSOLE_MODEL_KEY is needed to use Anthropic's API.")
if not (MODEL_KEY.isascii() and MODEL_KEY.isprintable()):
    raise ImproperlyConfigured("MEMORYCONSOLE_MODEL_KEY must be one line of ASCII.")
if not MODEL_TIMEOUT:
    raise ImproperlyConfigured("MEMORYCONSOLE_MODEL_TIMEOUT must be more than 0 seconds.")

# The embedder: the default, one of fastembed's, a folder or an endpoint.
EMBEDDER = env("MEMORYCONSOLE_EMBEDDER", "").strip()
EMBEDDER_PATH = env("MEMORYCONSOLE_EMBEDDER_PATH", "")
# The servers that `serve` starts have another working directory.
if EMBEDDER_PATH:
    EMBEDDER_PATH = str(Path(EMBEDDER_PATH).expanduser().absolute())
    os.environ["MEMORYCONSOLE_EMBEDDER_PATH"] = EMBEDDER_PATH
EMBEDDER_POOLING = env("MEMORYCONSOLE_EMBEDDER_POOLING", "").strip().lower()
EMBEDDER_URL = env("MEMORYCONSOLE_EMBEDDER_URL", "").strip()
EMBEDDER_KEY = env("MEMORYCONSOLE_EMBEDDER_KEY", "").strip()
EMBEDDER_TIMEOUT = seconds("MEMORYCONSOLE_EMBEDDER_TIMEOUT", 30)
EMBEDDER_QUERY_PREFIX = env("MEMORYCONSOLE_EMBEDDER_QUERY_PREFIX")
EMBEDDER_TEXT_PREFIX = env("MEMORYCONSOLE_EMBEDDER_TEXT_PREFIX")
_width = env("MEMORYCONSOLE_EMBEDDER_DIMENSIONS", "").strip()
EMBEDDER_DIMENSIONS = int(_width) if _width.isdecimal() else 0
for _wrong, _rule in [
    (EMBEDDER_PATH and (EMBEDDER or EMBEDDER_URL), "_PATH cannot go with a name or an address"),
    (EMBEDDER_POOLING not in ("", "mean", "cls", "last"), "_POOLING must be mean, cls or last"),
    (EMBEDDER_POOLING and not EMBEDDER_PATH, "_POOLING is only for a model in a folder"),
    (
        EMBEDDER_URL and not is_web_address(EMBEDDER_URL),
        "_URL must be an address with no password or query, such as http://127.0.0.1:11434/v1",
    ),
    (EMBEDDER_URL and not EMBEDDER, " must name the endpoint's model"),
    (
        EMBEDDER_URL and not 0 < EMBEDDER_DIMENSIONS <= limits.VECTOR_DIMENSIONS,
        f"_DIMENSIONS must be the width of the endpoint's vectors, from 1 to "
        f"{limits.VECTOR_DIMENSIONS}. A database row holds no more",
    ),
    (_width and not EMBEDDER_URL, "_DIMENSIONS is only for an endpoint"),
    (not (EMBEDDER_KEY.isascii() and EMBEDDER_KEY.isprintable()), "_KEY must be one line of ASCII"),
    (not EMBEDDER_TIMEOUT, "_TIMEOUT must be more than 0 seconds"),
]:
    if _wrong:
        raise ImproperlyConfigured(f"MEMORYCONSOLE_EMBEDDER{_rule}.")

# One of fastembed's rerankers, or the absolute path of a folder. Empty is off.
RERANKER = env("MEMORYCONSOLE_RERANKER", "").strip()

import runpy
import subprocess
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured

from memoryconsole.llm.client import configured
from memoryconsole.settings import models as module

URL = "http://127.0.0.1:11434/v1"


@pytest.fixture
def start(monkeypatch, settings):
    """Reads the settings afresh from these variables, and gives the model that results."""

    def start(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"MEMORYCONSOLE_{name}", value)
        for name, value in runpy.run_path(module.__file__).items():
            if name.startswith("MODEL"):
                setattr(settings, name, value)
        return configured()

    return start


def test_only_its_own_variables_turn_the_model_on(start, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "stray")
    assert start() is None
    found = start(MODEL="small", MODEL_URL=URL)
    assert (found.api, found.provider, found.key, found.timeout) == ("openai", "127.0.0.1", "", 120)


def test_anthropic_has_an_address_of_its_own(start):
    assert start(MODEL="m", MODEL_API="anthropic", MODEL_KEY="k").provider == "api.anthropic.com"


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"MODEL_URL": ""}, "URL"),
        ({"MODEL_URL": "localhost:11434"}, "URL"),
        ({"MODEL_URL": "http://localhost:port"}, "URL"),
        ({"MODEL_URL": "http://me@localhost"}, "URL"),
        ({"MODEL_API": "ollama"}, "API"),
        ({"MODEL_API": "anthropic", "MODEL_URL": ""}, "KEY"),
        ({"MODEL_KEY": "two\nlines"}, "KEY"),
        ({"MODEL_TIMEOUT": "0"}, "TIMEOUT"),
        ({"MODEL_TIMEOUT": "1m"}, "TIMEOUT"),
    ],
)
def test_a_bad_setting_is_named_at_start_up(start, variables, named):
    with pytest.raises(ImproperlyConfigured, match=f"MEMORYCONSOLE_MODEL_{named}"):
        start(**{"MODEL": "small", "MODEL_URL": URL} | variables)


def test_no_sdk_is_imported_until_it_is_called():
    code = "import sys, memoryconsole.llm.ask; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "memoryconsole.llm.client" in loaded
    assert not loaded & {"openai", "anthropic", "httpx2"}

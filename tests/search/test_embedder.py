import json
import os
import subprocess
import sys

import numpy as np
import pytest
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

from memoryconsole.search import embedder
from memoryconsole.search.embedders.library import ENGLISH

TEXTS = ["Keeps bees", "", "Sie wohnt in Köln. " * 200, "Plays the cello on Sundays"]


@pytest.fixture
def folder(settings, tmp_path):
    settings.EMBEDDER = ENGLISH
    embedder.fetch()
    [graph] = settings.MODEL_CACHE.glob("fastembed/models--Xenova--all-Mini*/*/*/onnx/model.onnx")

    def make(name, pooling=None):
        path = tmp_path / name
        (path / "1_Pooling").mkdir(parents=True)
        (path / "own.onnx").symlink_to(graph)
        (path / "tokenizer.json").symlink_to(graph.parents[1] / "tokenizer.json")
        if pooling:
            (path / "1_Pooling/config.json").write_text(json.dumps({pooling: True}))
        settings.EMBEDDER_PATH = str(path)
        return embedder.name()

    return make


def test_a_folder_is_known_by_what_it_holds_and_pools_as_fastembed_does(settings, folder):
    usual = embedder.embed(TEXTS)
    mean = folder("a")
    assert np.allclose(embedder.embed(TEXTS[:2]), usual[:2], atol=1e-5)
    assert folder("moved", "pooling_mode_mean_tokens") == mean
    assert folder("e5-small") not in ("", mean), "Its texts have a prefix."
    first = folder("b", "pooling_mode_cls_token")
    assert first not in ("", mean)
    by_first = embedder.embed(TEXTS[:2])

    settings.EMBEDDER_PATH = ""
    for pooling, ours in ((PoolingType.MEAN, usual), (PoolingType.CLS, by_first)):
        # fastembed's own models are not all to be had where tests run.
        settings.EMBEDDER = f"tests/{pooling.value}"
        source = ModelSource(hf=ENGLISH)
        TextEmbedding.add_custom_model(settings.EMBEDDER, pooling, False, source, 384)
        embedder.fetch()
        assert embedder.name() not in (mean, first)
        assert np.allclose(embedder.embed(TEXTS[:2]), ours[:2], atol=1e-5)
    assert np.allclose(np.linalg.norm(usual, axis=1), 1)


def test_what_cannot_work_is_named(settings, folder):
    folder("max", "pooling_mode_max_tokens")
    with pytest.raises(embedder.Unfit, match="pools by max_tokens"):
        embedder.check()
    settings.EMBEDDER_PATH, settings.EMBEDDER = "", "no/such-model"
    with pytest.raises(embedder.Unfit, match="no/such-model, which fastembed does not have"):
        embedder.fetch()


def test_a_vector_too_wide_for_a_row_is_refused_at_start_up():
    chosen = {"": "wide", "_URL": "http://127.0.0.1:1/v1", "_DIMENSIONS": "4096"}
    env = os.environ | {f"MEMORYCONSOLE_EMBEDDER{name}": each for name, each in chosen.items()}
    env["DJANGO_SETTINGS_MODULE"] = "memoryconsole.settings"
    command = [sys.executable, "-m", "memoryconsole", "check"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode
    assert "from 1 to 3584" in done.stderr
    assert "Traceback" not in done.stderr


def test_an_endpoint_gets_its_prefixes_and_only_its_own_key(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "someone-else")
    endpoint.use(name="intfloat/multilingual-e5-large")
    bees, cello = embedder.embed(["bees", "cello"])
    embedder.embed(["bees"], query=True)
    assert endpoint.texts == ["passage: bees", "passage: cello", "query: bees"]
    assert np.allclose(bees, np.array(endpoint.vector("passage: bees")) / 18**0.5)
    assert bees != cello
    assert endpoint.headers[0]["authorization"] == "Bearer scripted-key"
    assert "someone-else" not in str(endpoint.headers)


def test_arctic_gets_the_prefix_of_its_version_under_any_name(endpoint):
    first = "Represent this sentence for searching relevant passages: "
    for name, prefix in {
        "snowflake/snowflake-arctic-embed-m-long": first,
        "Snowflake/snowflake-arctic-embed-m-v1.5": first,
        "snowflake-arctic-embed": first,
        "snowflake-arctic-embed:22m": first,
        "Snowflake/snowflake-arctic-embed-l-v2.0": "query: ",
        "snowflake-arctic-embed-m-v2.0-q8_0.gguf": "query: ",
        "snowflake-arctic-embed2:latest": "query: ",
    }.items():
        endpoint.use(name=name)
        embedder.embed(["bees"])
        embedder.embed(["bees"], query=True)
        assert endpoint.texts[-2:] == ["bees", f"{prefix}bees"], name


def test_one_long_text_is_cut_and_does_not_fail_its_batch(endpoint):
    endpoint.use()
    endpoint.longest = 600
    vectors = embedder.embed(["bees", "bees " * 5000, "?"])
    assert vectors[0] == vectors[1]
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)


def test_an_endpoints_failures_name_their_cause(endpoint, settings):
    endpoint.use(dimensions=2)
    for status, body, cause in [
        (401, {}, "status 401. Check MEMORYCONSOLE_EMBEDDER_KEY"),
        (400, {"error": "bees"}, r"status 400\.$"),
        (200, b"<html>", "could not be read"),
        (200, {"data": []}, "could not be read"),
        (200, {"data": [{"embedding": [1, 2, 3]}]}, "have 3 dimensions.*says 2"),
        (200, {"data": [{"embedding": [1, None]}]}, "not numbers"),
    ]:
        endpoint.respond(status, body)
        with pytest.raises(embedder.Unavailable, match=cause):
            embedder.embed(["bees"])
    endpoint.stall()
    assert embedder.embed_within(["bees"], seconds=0.2) == [None]
    settings.EMBEDDER_TIMEOUT = 0.2
    endpoint.stall()
    with pytest.raises(embedder.Unavailable, match="took too long"):
        embedder.embed(["bees"])

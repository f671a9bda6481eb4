import json

import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from memoryconsole.search import reranker

TEXTS = ["plain", "plain plain", "good good", "good"]
TOTALS = np.array([0.8, 0.79, 0.78, 0.5])


def field(number, value):
    """One Protocol Buffers field, which is all it takes to write a small ONNX file."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    value = value.encode() if isinstance(value, str) else value
    size = [len(value)] if len(value) < 128 else [len(value) % 128 + 128, len(value) // 128]
    return bytes([number << 3 | 2, *size]) + value


def node(operator, source, target, attribute):
    return field(1, field(1, source) + field(2, target) + field(4, operator) + field(5, attribute))


def tensor(name, kind):
    return field(1, name) + field(2, field(1, field(1, kind)))


@pytest.fixture
def folder(tmp_path, settings):
    """A model that adds up token ids, of which only "good" has one above 0."""
    is_int, is_ints = b"\xa0\x01\x02", b"\xa0\x01\x07"
    graph = node("Cast", "input_ids", "ids", field(1, "to") + field(3, 1) + is_int)
    graph += node("ReduceSum", "ids", "logits", field(1, "axes") + field(8, 1) + is_ints)
    graph += field(2, "sum") + field(11, tensor("input_ids", 7)) + field(12, tensor("logits", 1))
    (tmp_path / "onnx").mkdir()
    model = field(1, 7) + field(7, graph) + field(8, field(2, 11))
    (tmp_path / "onnx/model.onnx").write_bytes(model)
    tokenizer = Tokenizer(models.WordLevel({"[PAD]": 0, "good": 1}, unk_token="[PAD]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    config = {"model_max_length": 64, "pad_token": "[PAD]"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    settings.RERANKER = str(tmp_path)
    return tmp_path


def test_it_is_off_by_default():
    assert not reranker.is_on()
    assert list(reranker.rerank("query", TEXTS, TOTALS)) == list(TOTALS)


def test_it_settles_close_results_and_the_first_ranking_keeps_a_say(folder):
    reranker.fetch()
    assert list(reranker.scores("query", TEXTS)) == [0, 0, 2, 1]
    assert list(np.argsort(-reranker.rerank("query", TEXTS, TOTALS))) == [2, 0, 1, 3]


def test_what_it_did_not_read_stays_behind(folder):
    totals = np.linspace(0.9, 0.1, reranker.DEPTH + 2)
    texts = ["good"] + ["plain"] * reranker.DEPTH + ["good good"]
    new = reranker.rerank("query", texts, totals)
    assert new[1] < totals[1]
    assert new[: reranker.DEPTH].min() > new[reranker.DEPTH :].max()


def test_a_broken_model_leaves_the_ranking_as_it_was(folder, caplog):
    (folder / "onnx/model.onnx").write_text("not a model")
    assert list(reranker.rerank("query", TEXTS, TOTALS)) == list(TOTALS)
    assert "The reranker failed" in caplog.text


def test_a_request_does_not_download_the_model(settings, tmp_path, monkeypatch):
    from fastembed.common.model_management import ModelManagement

    asked = []

    def download(*_args, local_files_only=False, **_options):
        asked.append(local_files_only)
        raise OSError

    monkeypatch.setattr(ModelManagement, "download_files_from_huggingface", download)
    settings.RERANKER, settings.MODEL_CACHE = reranker.FOLDER_NAME, tmp_path
    assert list(reranker.rerank("query", TEXTS, TOTALS)) == list(TOTALS)
    assert set(asked) == {True}


def test_a_wrong_setting_is_named_at_start_up(folder, settings):
    (folder / "tokenizer.json").unlink()
    with pytest.raises(reranker.Unfit, match=r"without tokenizer\.json"):
        reranker.fetch()
    settings.RERANKER = "no/such-model"
    with pytest.raises(reranker.Unfit, match="one of Xenova/"):
        reranker.fetch()

"""Fetches and tries the models, so that no request has to."""

from collections.abc import Callable

from django.conf import settings
from django.core.management import CommandError

from memoryconsole.search import embedder, reranker
from memoryconsole.server.embedded.processes import say
from memoryconsole.text import encoder


def prepare_models() -> bool:
    """Return whether they all work. One that is only out of reach does not stop start-up."""
    works = _attempt(_prepare_encoder, "Learning waits until the model is there.")
    works &= _attempt(_prepare_embedder, "Recall will use keywords alone until the model is there.")
    if reranker.is_on():
        say(f"Preparing the reranker {settings.RERANKER}...")
        works &= _attempt(reranker.fetch, "Recall will do without it. Start again to retry.")
    return works


def _prepare_encoder() -> None:
    if not encoder.is_fetched():
        say(f"Fetching the encoder {encoder.MODEL} (470 MB, once)...")
        encoder.fetch()


def _prepare_embedder() -> None:
    if not embedder.is_fetched() and embedder.label() != encoder.MODEL:
        say(f"Fetching the embedding model {embedder.label()} (once)...")
        embedder.fetch()
    embedder.check()


def _attempt(prepare: Callable[[], None], consequence: str) -> bool:
    try:
        prepare()
    except embedder.Unfit as error:
        raise CommandError(str(error)) from error
    except embedder.Unavailable as error:
        say(f"{error} {consequence}")
        return False
    return True

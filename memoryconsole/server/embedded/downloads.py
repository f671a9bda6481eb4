"""Fetches and tries the embedder and the reranker, so that no request has to."""

from django.conf import settings
from django.core.management import CommandError

from memoryconsole.search import embedder, reranker
from memoryconsole.server.embedded.processes import say


def prepare_models() -> bool:
    """Returns whether they all work. One that is only out of reach stops nothing."""
    return all([_prepare_embedder(), _prepare_reranker()])


def _prepare_embedder() -> bool:
    try:
        if not embedder.is_fetched():
            say(f"Fetching the embedding model {embedder.label()} (once)...")
            embedder.fetch()
        embedder.check()
    except embedder.Unfit as error:
        raise CommandError(str(error)) from error
    except embedder.Unavailable as error:
        say(f"{error} Recall will use keywords alone until the model is there.")
        return False
    return True


def _prepare_reranker() -> bool:
    if not reranker.is_on():
        return True
    say(f"Preparing the reranker {settings.RERANKER}...")
    try:
        reranker.fetch()
    except reranker.Misnamed as error:
        raise CommandError(str(error)) from error
    except reranker.Unavailable as error:
        say(f"{error} Recall will do without it. Start again to retry.")
        return False
    return True

"""The embedder takes calls and never answers, while callers keep coming whatever happens."""

import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.faults.book import Promise
from tests.faults.load import describe
from tests.faults.stack import wait_for

SECONDS, EACH_SECOND = 30, 4
FLOOD = 400
TIMEOUT = "MEMORYCONSOLE_EMBEDDER_TIMEOUT"


def embedder_hangs(stack, book):
    # With the default timeout. The short one of the other faults would hide a hang.
    web = stack.children["web"]
    short = web.env.pop(TIMEOUT)
    stack.restart("web")
    web.env[TIMEOUT] = short
    headers = {"Authorization": f"Bearer {next(iter(stack.tokens.values()))}"}
    limits, done = httpx.Limits(max_connections=None), threading.Event()
    http = httpx.Client(
        base_url=stack.url, headers=headers, timeout=120, limits=limits, trust_env=False
    )

    def recall():
        return http.post("/api/v1/recall", json={"subject": "visitor", "query": "boats"})

    def watch():
        answers = []
        while not done.wait(0.25):
            answers.append(stack.http.get("/readyz", timeout=120))
        return answers

    calls, recoveries = stack.embedder.failed.total(), web.log.read_text().count("answers again")
    with http, ThreadPoolExecutor(FLOOD + 1) as callers:
        watching, stack.embedder.failure = callers.submit(watch), "hang"
        try:
            sent = []
            for _ in range(SECONDS * EACH_SECOND):
                sent.append(callers.submit(recall))
                time.sleep(1 / EACH_SECOND)
            steady = [each.result() for each in sent]
            flood = list(callers.map(lambda _: recall(), range(FLOOD)))
        finally:
            stack.embedder.failure = None
            done.set()
    probes, mended = watching.result(), time.monotonic()
    wait_for(
        "a recovery", lambda: web.log.read_text().count("answers again") > recoveries, every=0.5
    )

    refused = [each for each in steady + flood if each.status_code != 200]
    for each in refused:
        shed = each.status_code == 503 and "Retry-After" in each.headers
        book.expect(shed, Promise.ANSWERED, describe(each))
    for each in probes:
        book.expect(each.status_code == 200, Promise.ANSWERED, describe(each))
    return {
        "calls hung": stack.embedder.failed.total() - calls,
        "steady recalls answered": summary([each for each in steady if each.is_success]),
        "flood answered": summary([each for each in flood if each.is_success]),
        "refused": summary(refused),
        "/readyz": summary(probes),
        "seconds to recover": round(time.monotonic() - mended),
    }


def summary(answers):
    seconds = [each.elapsed.total_seconds() for each in answers] or [0]
    return f"{len(answers)} (median {statistics.median(seconds):.2f} s, most {max(seconds):.2f} s)"

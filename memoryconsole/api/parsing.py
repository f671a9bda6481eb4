from collections.abc import Iterable
from typing import IO, Any

from rest_framework import negotiation, parsers, renderers
from rest_framework.exceptions import ParseError
from rest_framework.request import Request

from memoryconsole.lib import limits


class JSONParser(parsers.JSONParser):
    def parse(self, stream: IO[Any], *args: Any, **kwargs: Any) -> Any:
        try:
            # JSON is UTF-8 whatever the request claims; "-sig" allows a byte-order mark.
            return super().parse(stream, parser_context={"encoding": "utf-8-sig"})
        except RecursionError:
            raise ParseError(
                f"The body is nested too deeply. Metadata may have {limits.METADATA_DEPTH} levels."
            ) from None


class AlwaysJSON(negotiation.BaseContentNegotiation):
    """JSON both ways, whatever the headers say, so that a plain `curl -d` works.

    Safe because the API takes no cookies: a form on another site carries no key.
    """

    def select_parser(
        self, request: Request, parsers: Iterable[parsers.BaseParser]
    ) -> parsers.BaseParser:
        return next(iter(parsers))

    def select_renderer(
        self,
        request: Request,
        renderers: Iterable[renderers.BaseRenderer],
        format_suffix: str | None = None,
    ) -> tuple[renderers.BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type

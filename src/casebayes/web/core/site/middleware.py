from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase
from django.utils.cache import add_never_cache_headers

Responder = Callable[[HttpRequest], HttpResponseBase]


def never_stored(get_response: Responder) -> Responder:
    """Keep pages and downloads out of browsers' and proxies' caches, which erasure cannot reach."""

    def respond(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        add_never_cache_headers(response)
        return response

    return respond

"""What all HTTP routes share: the listening thread, the guard against web pages, and errors as JSON."""

import asyncio
import ipaddress
import json
import threading
from collections.abc import Collection, Coroutine, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from grpc import StatusCode

from tfnmt.base.errors import UserError
from tfnmt.config.search import MAX_ROW_BYTES
from tfnmt.config.serving import ServerConfig
from tfnmt.serving.errors import Refusal

STATUSES = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.FAILED_PRECONDITION: 400,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.INTERNAL: 500,
    StatusCode.UNAVAILABLE: 503,
    StatusCode.DEADLINE_EXCEEDED: 504,
}
MAX_URL_BYTES = 4 * MAX_ROW_BYTES  # a GET carries its row in the address, with three characters for a byte


def reply(body: Any, status: int = 200) -> web.Response:
    """`body` as JSON, which a browser will neither take for a page nor hand to one."""
    headers = {"X-Content-Type-Options": "nosniff", "Cross-Origin-Resource-Policy": "same-origin"}
    encoded = json.dumps(body, ensure_ascii=False).encode(errors="replace")
    return web.Response(body=encoded, status=status, headers=headers, content_type="application/json", charset="utf-8")


async def json_object(request: web.Request) -> dict[str, Any]:
    try:
        body = json.loads(await request.read())
    except (ValueError, RecursionError) as error:
        raise Refusal(f"The request is not valid JSON: {error}") from error
    if not isinstance(body, dict):
        raise Refusal("The request must be a JSON object.")
    return body


@web.middleware
async def json_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as refusal:
        return reply({"error": str(refusal)[:1000]}, STATUSES[refusal.code])
    except web.HTTPError as error:  # no such route or method, or too large a body
        return reply({"error": error.text}, error.status)
    except web.RequestPayloadError as error:
        return reply({"error": f"The request's body cannot be read: {error}"}, 400)


def is_from_web_page(request: web.Request) -> bool:
    """This server has no pages, so any page is another origin's. Browsers send Origin with scripts' requests and
    forms' POSTs, and one of the other two with links and images. An address typed by hand has none of them."""
    headers = request.headers
    return "Origin" in headers or "Referer" in headers or headers.get("Sec-Fetch-Site", "none") != "none"


def is_own_host(request: web.Request, names: Collection[str]) -> bool:
    """A page can point its own domain at this machine and then count as the same origin, but Host still names
    that domain. Nobody can register an IP address, or a name with no dot, such as localhost or a container's."""
    try:
        host = request.url.host or ""
        if "." in host and host not in names:
            ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def private(config: ServerConfig) -> Middleware:
    names = {name.lower() for name in (config.host, *config.http_names)}

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if is_from_web_page(request):
            raise Refusal("Web pages may not call this server.", StatusCode.PERMISSION_DENIED)
        if not is_own_host(request, names):
            message = f"This server is not known as {request.host}. If it should be, start it with --http-names."
            raise Refusal(message, StatusCode.PERMISSION_DENIED)
        return await handler(request)

    return guard


@contextmanager
def serving_http(routes: Iterable[web.RouteDef], config: ServerConfig, drain_seconds: float) -> Iterator[int]:
    """Listen on another thread, and give the port. On leaving, the requests in hand have `drain_seconds` to finish."""
    application = web.Application(middlewares=[json_errors, private(config)], client_max_size=config.max_message_bytes)
    application.add_routes(routes)
    runner = web.AppRunner(
        application,
        handler_cancellation=True,  # no work for a caller that has hung up
        access_log=None,  # it would hold the text of every GET
        max_line_size=MAX_URL_BYTES,
        shutdown_timeout=drain_seconds,
    )
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def wait_for(step: Coroutine) -> None:
        asyncio.run_coroutine_threadsafe(step, loop).result()

    try:
        wait_for(runner.setup())
        try:
            wait_for(web.TCPSite(runner, config.host, config.http_port).start())
        except OSError as error:
            address = config.address(config.http_port or 0)
            raise UserError(
                f"Cannot listen on {address}. If something else does, choose another --http-port."
            ) from error
        yield runner.addresses[0][1]
    finally:
        wait_for(runner.cleanup())
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()

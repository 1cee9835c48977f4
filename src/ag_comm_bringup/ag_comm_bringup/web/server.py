"""The console's web server. It listens on this host alone, and answers only those who have its token."""

import json
import re
import secrets
import sys
import threading
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import TypeAlias
from urllib.parse import parse_qsl

from ag_comm_bringup.web import Content
from ag_comm_sim.support.errors import InputError

# Is given the query or the body, and returns the page itself or what goes to it as JSON.
Route: TypeAlias = Callable[[object], bytes | Content]

_LOOPBACK = "127.0.0.1"
# Any port will do, since an SSH tunnel may have one of its own.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")
_MOST_BODY_BYTES = 100_000
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class ConsoleServer(ThreadingTCPServer):
    """Each connection has a thread, so one that stalls holds up no other. Routes are "GET /path"."""

    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, port: int) -> None:
        try:
            super().__init__((_LOOPBACK, port), _Handler)
        except OSError as error:
            raise InputError(
                f"the console cannot listen on port {port} ({error.strerror}); "
                "choose another with --console-port"
            ) from None
        self.token = secrets.token_urlsafe(24)
        self.routes: Mapping[str, Route] = {}

    @property
    def address(self) -> str:
        return f"http://{_LOOPBACK}:{self.server_address[1]}/?token={self.token}"

    def start(self, routes: Mapping[str, Route]) -> None:
        self.routes = routes
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def stop(self) -> None:
        if self.routes:
            self.shutdown()
        self.routes = {}  # for connections that are still open
        self.server_close()

    def handle_error(self, request: object, client_address: object) -> None:
        """A browser may go away at any moment, which is no fault."""
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)  # type: ignore[arg-type]


class _Handler(BaseHTTPRequestHandler):
    server: ConsoleServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 20

    def do_GET(self) -> None:
        path, _, text = self.path.partition("?")
        query = dict(parse_qsl(text))
        if refusal := self._refusal(query.pop("token", "")):
            return self._refuse(HTTPStatus.FORBIDDEN, refusal)
        if not (route := self.server.routes.get(f"{self.command} {path}")):
            return self._refuse(HTTPStatus.NOT_FOUND, "The console has no such page.")
        try:
            answer = route(self._body() if self.command == "POST" else query)
        except InputError as error:
            return self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        if isinstance(answer, bytes):
            return self._send(HTTPStatus.OK, "text/html; charset=utf-8", answer)
        return self._send(HTTPStatus.OK, "application/json", json.dumps(answer).encode())

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, *_: object) -> None:
        """The terminal is the flight's, and a request's line holds the token."""

    def _refusal(self, token: str) -> str:
        """A foreign Host is a site that had its name point here, and a foreign Origin one's script."""
        host = self.headers.get("Host", "")
        if not _OWN_HOST.fullmatch(host):
            return "The console answers only at 127.0.0.1 or localhost."
        if self.headers.get("Origin", f"http://{host}") != f"http://{host}":
            return "The console answers only its own page."
        if not secrets.compare_digest(token.encode(), self.server.token.encode()):
            return "Open the whole address that this run printed, with its token."
        return ""

    def _body(self) -> object:
        try:
            length = int(self.headers.get("Content-Length", ""))
            if 0 <= length <= _MOST_BODY_BYTES:
                return json.loads(self.rfile.read(length))
        except (ValueError, RecursionError):
            pass
        raise InputError(f"a command is JSON of at most {_MOST_BODY_BYTES:,} bytes")

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self.close_connection = True  # its body may be unread
        self._send(status, "text/plain; charset=utf-8", reason.encode(errors="replace"))

    def _send(self, status: HTTPStatus, media_type: str, body: bytes) -> None:
        self.send_response(status)
        own = {"Content-Type": media_type, "Content-Length": str(len(body))}
        closing = {"Connection": "close"} if self.close_connection else {}
        for name, value in (_HEADERS | own | closing).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

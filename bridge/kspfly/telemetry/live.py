"""The live page's web server: on loopback, read-only, and closed to other sites."""

import json
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, Protocol, Self
from urllib.parse import parse_qs, urlsplit

from kspfly.errors import InputError, KspflyError
from kspfly.system.addresses import Address, listen_on_loopback
from kspfly.telemetry.commentary import Commentary
from kspfly.telemetry.feed import Frames, RunningSession
from kspfly.telemetry.pages import about, page

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Source(Protocol):
    """An `Observer` of a bridge, or a `Logbook` in this process."""

    def sessions(self, ended: bool = False) -> list[RunningSession]: ...

    def watch(self, session_id: str, world: int = 0) -> Iterator[Frames]: ...


class LivePage(ThreadingTCPServer):
    """Serves from the moment it is made until `stop`. `origin` names the source on the page."""

    daemon_threads = True

    def __init__(self, source: Source, origin: str, listen: str = "127.0.0.1:0") -> None:
        address = Address.parse(listen)
        listener = listen_on_loopback(address)
        super().__init__(listener.getsockname()[:2], _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.source = source
        self.html = page("watch", "kspfly watch", {"origin": origin}).encode()
        self.address = str(address._replace(port=listener.getsockname()[1]))
        self.url = f"http://{self.address}/"
        self.stopped = False
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def open_in_browser(self) -> None:
        # In a thread, because some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=(self.url,), daemon=True).start()

    def stop(self) -> None:
        self.stopped = True
        self.shutdown()
        self.server_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class _Handler(BaseHTTPRequestHandler):
    server: LivePage
    timeout = 30  # s, for a browser that stops sending or reading

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        with suppress(ConnectionError, TimeoutError):  # the tab was closed
            if not self._from_our_page(is_page=url.path == "/"):
                self.send_error(HTTPStatus.FORBIDDEN, explain=f"Open {self.server.url} itself")
            elif url.path == "/":
                self._begin("text/html; charset=utf-8")
                self.wfile.write(self.server.html)
            elif url.path == "/sessions":
                self._send(self._sessions())
            elif url.path == "/watch":
                query = {key: values[0] for key, values in parse_qs(url.query).items()}
                self._send(self._flight(query.get("session", ""), query.get("world", "0")))
            else:
                self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _from_our_page(self, is_page: bool) -> bool:
        """Another site can point a name of its own at loopback, but Host then gives it away."""
        host = self.headers.get("Host", "")
        try:
            # Any port, because a tunnel may change it.
            local = Address.parse(host).is_loopback
        except InputError:
            return False
        site = self.headers.get("Sec-Fetch-Site", "none")
        return (
            local
            and self.headers.get("Origin", f"http://{host}") == f"http://{host}"
            and (is_page or site in ("none", "same-origin"))  # a link may lead to the page
        )

    def _begin(self, content_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        for name, value in {"Content-Type": content_type, **_HEADERS}.items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, messages: Iterator[dict[str, Any]]) -> None:
        """One line of JSON for each message, as it comes."""
        self._begin("application/x-ndjson")
        try:
            for message in messages:
                self.wfile.write(json.dumps(message).encode() + b"\n")
        except KspflyError as error:
            self.wfile.write(json.dumps({"error": str(error)}).encode() + b"\n")

    def _sessions(self) -> Iterator[dict[str, Any]]:
        sessions = self.server.source.sessions(ended=True)
        yield {"sessions": [{**vars(one), "metadata": about(one.metadata)} for one in sessions]}

    def _flight(self, session_id: str, world: str) -> Iterator[dict[str, Any]]:
        source, commentary = self.server.source, None
        if not (world.isdecimal() and len(world) < 9):
            raise InputError("A world is a whole number, from 0.")
        for frames in source.watch(session_id, int(world)):
            if frames.arrays and commentary is None:  # metadata is whole only after the first reset
                known = {one.metadata.session: one.metadata for one in source.sessions(ended=True)}
                if session_id not in known:
                    return
                commentary = Commentary(known[session_id])
            if self.server.stopped:
                return
            yield commentary.message(frames) if commentary else {}
        yield {"ended": True}

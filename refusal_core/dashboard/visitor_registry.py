"""Keep each browser's visit through reloads: in memory, under a cookie, for a limited time."""

import secrets
import threading
import time
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from refusal_core.dashboard.launch import Launch
from refusal_core.dashboard.visitor import Visitor

COOKIE = "refusal_lab_visit"
HOURS_KEPT = 12
"""Since the visit was last used."""
MOST_BYTES_IN_ALL = 2_000_000_000
MOST_VISITORS = 100
_SECONDS_BETWEEN_SWEEPS = 60


class VisitorRegistry:
    """A visit can be reached only by its key, which one browser holds."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._kept: dict[str, tuple[Visitor, float]] = {}
        """With when each was last used, the longest idle first."""
        self._lock = threading.RLock()
        self._sweeper: threading.Thread | None = None

    def of(self, key: str, launch: Launch) -> Visitor:
        with self._lock:
            self.sweep(but=key)
            visitor, _ = self._kept.pop(key, (None, 0))
            if visitor is None or visitor.launch is not launch:
                visitor = Visitor(launch)
            self._kept[key] = visitor, self._clock()
            if not self._sweeper:
                self._sweeper = threading.Thread(target=self._keep_sweeping, daemon=True)
                self._sweeper.start()
            return visitor

    def sweep(self, but: str = "") -> None:
        """Drop visits past their time. Past the limits, drop the empty, then the longest idle."""
        with self._lock:
            oldest = self._clock() - HOURS_KEPT * 3600
            kept = self._kept = {key: each for key, each in self._kept.items() if each[1] > oldest}
            others = [key for key in kept if key != but]
            by_need = sorted(others, key=lambda key: kept[key][0].had_data)
            for key in by_need[: max(len(others) + 1 - MOST_VISITORS, 0)]:
                del kept[key]
            sizes = {key: _own_bytes(visitor) for key, (visitor, _) in kept.items()}
            total = sum(sizes.values())
            for key, size in sizes.items():
                if total > MOST_BYTES_IN_ALL and size and key != but:
                    total -= size
                    del kept[key]

    def _keep_sweeping(self) -> None:
        while True:
            time.sleep(_SECONDS_BETWEEN_SWEEPS)
            self.sweep()


def _own_bytes(visitor: Visitor) -> int:
    """The command line's files are held once, for everyone."""
    given = {upload.source for upload in visitor.launch.uploads}
    shared = sum(len(u.source.data) for u in visitor.workspace.uploads if u.source in given)
    return visitor.workspace.size - shared


class VisitorCookie:
    """Middleware that gives a browser its key with the first page. No script can read it."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html") or (
                    message["status"] == 304
                ):
                    secure = "; Secure" if scope["scheme"] == "https" else ""
                    cookie = f"{COOKIE}={secrets.token_urlsafe(32)}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("set-cookie", cookie + secure)
            await send(message)

        lacks_one = scope["type"] == "http" and COOKIE not in HTTPConnection(scope).cookies
        await self.app(scope, receive, send_with_cookie if lacks_one else send)

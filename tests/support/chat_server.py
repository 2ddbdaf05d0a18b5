"""A scripted OpenAI-compatible server on loopback.

with ChatServer(in_turn(rate_limit(), says("Hello."))) as server:
    Chat(server.endpoint(retries=1), KEY_VARIABLE).send(...)
"""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from refusal_core.client.endpoint import Endpoint


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict[str, str]
    """Names are in lower case."""
    body: dict[str, Any]

    @property
    def last_message(self) -> str:
        return self.body["messages"][-1]["content"]


@dataclass(frozen=True)
class Answer:
    body: Any = None
    """Bytes are sent as they are, and anything else as JSON."""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


Script = Callable[[Request], Answer]
HANG = Answer("stay silent until the server stops")
DROP = Answer("close the connection without a reply")


def says(content: Any, finish_reason: str = "stop", **message: Any) -> Answer:
    message = {"role": "assistant", "content": content, **message}
    return Answer({"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]})


def judges(verdict: str, reason: str = "Scripted.", passage: str = "") -> Answer:
    return says(json.dumps({"reason": reason, "passage": passage, "verdict": verdict}))


def fails(status: int, message: str = "scripted failure", **error: Any) -> Answer:
    # The header spares tests the client's back-off.
    return Answer({"error": {"message": message, **error}}, status, {"retry-after-ms": "1"})


def rate_limit() -> Answer:
    return fails(429, "slow down")


def in_turn(*answers: Answer) -> Script:
    """Give each answer once, and then the last for ever."""
    remaining = iter(answers)
    return lambda request: next(remaining, answers[-1])


class ChatServer:
    def __init__(self, script: Script | Answer) -> None:
        self.script = script
        self.requests: list[Request] = []
        self._stopping = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def endpoint(self, model: str = "tiny", **options: Any) -> Endpoint:
        return Endpoint(self.url, model, **({"timeout": 30, "retries": 0} | options))

    def __enter__(self) -> "ChatServer":
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._http.shutdown()
        self._http.server_close()

    def _handler(self) -> type[BaseHTTPRequestHandler]:
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                sent = self.rfile.read(int(self.headers["content-length"]))
                if not sent:
                    return  # The client was killed between its headers and its body.
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Request(self.path, headers, json.loads(sent))
                server.requests.append(request)
                answer = server.script(request) if callable(server.script) else server.script
                if answer is HANG:
                    server._stopping.wait()
                elif answer is not DROP:
                    with suppress(ConnectionError):
                        self._send(answer)

            def _send(self, answer: Answer) -> None:
                body = answer.body
                content = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(answer.status)
                self.send_header("content-type", "application/json")
                self.send_header("content-length", str(len(content)))
                for name, value in answer.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *arguments: Any) -> None:
                pass

        return Handler

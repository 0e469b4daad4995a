"""A scripted model, and a server that speaks for it in whichever API a client asks in."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

from attrs import frozen

from tests.agents import apis


@frozen
class Shell:
    command: str


@frozen
class Write:
    path: str
    """From the project's root."""
    text: str


OUTAGE = object()
"""A turn at which the provider refuses the request."""


class Model:
    """Each turn is final text, or one or more steps. A step is a `Shell`, `Write` or `Call`."""

    def __init__(self, *turns, then="That is all."):
        self._turns, self._then = turns, then
        self.stops = sum(isinstance(turn, str) for turn in turns)
        """How many times the script has it try to stop."""
        self.requests = []
        """The body of each request for a turn."""

    def answer(self, request):
        self.requests.append(request)
        index = len(self.requests) - 1
        if index >= 50:
            return OUTAGE
        return self._turns[index] if index < len(self._turns) else self._then

    @property
    def turns_taken(self):
        return len(self.requests)

    def heard(self, turn=-1):
        """All the text that it was sent for a turn, but for the tools' descriptions."""
        request = self.requests[turn]
        return "\n".join(_texts({key: request[key] for key in request.keys() - {"tools"}}))


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _has_tools(request):
    """Codex lists them in its input, for its newer models."""
    return request.get("tools") or any(item.get("tools") for item in request.get("input", ()))


@contextmanager
def serving(model, listener, as_call):
    """Serve on a listening socket. `as_call` turns a step into a call of the client's own tool."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            path = urlsplit(self.path).path
            api = next((api for end, api in apis.BY_PATH.items() if path.endswith(end)), None)
            if api is None:
                return self.send_error(404)
            # A request with no tools is the client's own, such as for a title.
            turn = model.answer(request) if _has_tools(request) else "A title."
            if turn is OUTAGE:
                return self.send_error(400)
            if not isinstance(turn, str):
                turn = [as_call(step) for step in (turn if isinstance(turn, list) else [turn])]
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            return self.wfile.write("".join(api(turn)).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("", 0), Handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket = listener
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()

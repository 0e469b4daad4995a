"""Standing between a run and the world, to see or spoil each call."""

from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

from rolebound._engine import handoff_folder


class Watched:
    """A port whose calls go through `around(name, call)`."""

    def __init__(self, story, around, name, port):
        self._story, self._around, self._name, self._port = story, around, name, port

    def __getattr__(self, name):
        found = getattr(self._port, name)
        return partial(self._call, name, found) if callable(found) else found

    def _call(self, name, method, *arguments, **options):
        result = self._around(f"{self._name}.{name}", partial(method, *arguments, **options))
        if name == "append":
            self._story.remember("acknowledged", arguments[1].digest)
        return self._checkout(result) if name == "checkout" else result

    @contextmanager
    def _checkout(self, manager):
        with manager as checkout:
            yield Watched(self._story, self._around, "checkout", checkout)


@contextmanager
def watching(story, around):
    """Gives a function that makes the story's ports. Handoff files are watched too."""
    write = handoff_folder.write_atomically

    def write_watched(path, data):
        return around("handoff.write", partial(write, path, data))

    with patch.object(handoff_folder, "write_atomically", write_watched):
        yield partial(story.ports, partial(Watched, story, around))

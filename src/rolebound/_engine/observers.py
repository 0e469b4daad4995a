"""A run's observers: the log, its subscribers, and any that watch the whole process."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from inspect import iscoroutinefunction

from rolebound._core.events import Event, Moved
from rolebound._core.guards import Guard, Unmet
from rolebound._core.machine import AskGuard
from rolebound._core.moves import Move
from rolebound._core.observers import Activity, Milestone, Observer, Progress
from rolebound._core.view import BaseRunView
from rolebound._log import log, log_error
from rolebound.errors import RunError

Subscriber = Callable[[Event | Progress], None]

_everywhere: list[Observer] = []
_NOTHING = nullcontext()


@contextmanager
def observing(observer: Observer) -> Iterator[None]:
    """Have it watch every run of this process, on any thread, while the block lasts."""
    _everywhere.append(observer)
    try:
        yield
    finally:
        _everywhere.remove(observer)


def checked_observers(given: Iterable[Observer | Subscriber]) -> tuple[Observer | Subscriber, ...]:
    """A mistake here would otherwise show only as silence."""
    if not isinstance(given, Iterable):
        raise RunError(f"observers= takes a list, such as [print], not {given!r}.")
    observers = tuple(given)
    for each in observers:
        if isinstance(each, type) or not (isinstance(each, Observer) or callable(each)):
            raise RunError(f"{each!r} is no observer. Give a function, or OpenTelemetry().")
        if iscoroutinefunction(each):
            raise RunError(f"{each!r} would never be awaited. Give a plain function.")
    return observers


class Log(Observer):
    def reached(self, run: BaseRunView, milestone: Milestone) -> None:
        fields = {"role": run.role.name, "status": run.status.value}
        if milestone == "started":
            fields = {"role": run.role.name, "brief_id": run.brief.id}
        log(f"run.{milestone}", run_id=run.run_id, **({} if milestone == "suspended" else fields))

    def moved(self, run: BaseRunView, move: Move, event: Moved) -> None:
        log("run.moved", run_id=run.run_id, action=event.action, source=event.source, to=event.to)

    def refused(self, run: BaseRunView, action: str, unmet: Sequence[Unmet]) -> None:
        log("run.refused", run_id=run.run_id, action=action, codes=[r.code for r in unmet])

    def progressed(self, run: BaseRunView, progress: Progress) -> None:
        log("run.progress", run_id=run.run_id, text=progress.text, seconds=progress.seconds)

    def failed(self, run: BaseRunView, what: str, **details: str) -> None:
        log_error(f"run.{what}", run_id=run.run_id, **details)


_LOG = Log()


class Subscription(Observer):
    """What `Run.subscribe` adds. A subscriber that raises does not disturb the run."""

    def __init__(self, subscriber: Subscriber, others: Observer) -> None:
        self._subscriber, self._others = subscriber, others

    def journalled(self, run: BaseRunView, event: Event) -> None:
        self._tell(run, event)

    def progressed(self, run: BaseRunView, progress: Progress) -> None:
        self._tell(run, progress)

    def _tell(self, run: BaseRunView, news: Event | Progress) -> None:
        try:
            self._subscriber(news)
        except Exception:
            self._others.failed(run, "subscriber_failed")


class Observers(Observer):
    """All the observers of one run, as one."""

    def __init__(self) -> None:
        self._own: list[Observer] = []

    def add_all(self, given: Iterable[Observer | Subscriber]) -> None:
        for each in given:
            self.add(each if isinstance(each, Observer) else Subscription(each, self))

    def add(self, observer: Observer) -> Callable[[], None]:
        """Returns how to take it away again."""
        self._own.append(observer)
        return partial(self._own.remove, observer)

    def reached(self, run: BaseRunView, milestone: Milestone) -> None:
        for observer in self._all():
            observer.reached(run, milestone)

    def journalled(self, run: BaseRunView, event: Event) -> None:
        for observer in self._others():
            observer.journalled(run, event)

    def appended(self, run: BaseRunView, event: Event) -> None:
        for observer in self._others():
            observer.appended(run, event)

    def during(self, run: BaseRunView, activity: Activity) -> AbstractContextManager[object]:
        others = self._others()
        return _nested(each.during(run, activity) for each in others) if others else _NOTHING

    def moved(self, run: BaseRunView, move: Move, event: Moved) -> None:
        for observer in self._all():
            observer.moved(run, move, event)

    def refused(self, run: BaseRunView, action: str, unmet: Sequence[Unmet]) -> None:
        for observer in self._all():
            observer.refused(run, action, unmet)

    def progressed(self, run: BaseRunView, progress: Progress) -> None:
        for observer in self._all():
            observer.progressed(run, progress)

    def failed(self, run: BaseRunView, what: str, **details: str) -> None:
        for observer in self._all():
            observer.failed(run, what, **details)

    def asking(self, run: BaseRunView, guard: Guard, ask: AskGuard) -> Sequence[Unmet]:
        for observer in self._others():
            ask = partial(observer.asking, run, ask=ask)
        return ask(guard)

    def _all(self) -> list[Observer]:
        return [_LOG, *self._own, *_everywhere]

    def _others(self) -> list[Observer]:
        """All but the log, for what it does not record. Most runs have none."""
        return self._own + _everywhere


@contextmanager
def _nested(managers: Iterable[AbstractContextManager[object]]) -> Iterator[None]:
    with ExitStack() as stack:
        for manager in managers:
            stack.enter_context(manager)
        yield

"""A tool policy in a loop of one's own."""

from rolebound.hosts.plain import RoleTools
from tests.hosts.conversations import ConversationConformance


class Loop:
    def __init__(self, conversations, model, functions):
        self._conversations, self._model, self._functions = conversations, model, functions
        self._held = {}

    def say(self, thread, text):
        self._conversations.get(thread).hear(text)
        self._go_on(thread)

    def decide(self, thread, decision):
        fields = dict(decision)
        assert self._conversations.get(thread).decide(fields.pop("decision"), fields)
        self._go_on(thread)

    def _go_on(self, thread):
        run = self._conversations.get(thread)
        tools, calls = RoleTools(run, functions=self._functions), self._held.pop(thread, [])
        while run.status == "running":
            self._model.hear(run.briefing())
            if isinstance(calls := calls or self._model.turn(), str):
                return
            while calls:
                reply = tools.call(calls[0].name, calls[0].json, id=calls[0].id)
                if getattr(reply, "request", None):
                    self._held[thread] = calls
                    return
                self._model.hear(reply.text)
                del calls[0]


class TestPlainLoop(ConversationConformance):
    def serve(self, conversations, model, tools):
        return Loop(conversations, model, tools)

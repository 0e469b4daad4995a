"""The scripted model, as a LangChain chat model."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

GO = {"messages": [("user", "Go.")]}
THREAD = {"configurable": {"thread_id": "t"}}


class Chat(BaseChatModel):
    script: Any
    offered: list = []  # noqa: RUF012 (pydantic copies it)

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        self.offered[:] = [tool.name for tool in tools]
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.script.hear(*(message.text for message in messages))
        turn = self.script.turn()
        return ChatResult(generations=[ChatGeneration(message=_message(turn))])


def _message(turn):
    if isinstance(turn, str):
        return AIMessage(turn)
    calls = [{"name": call.name, "args": call.arguments, "id": call.id} for call in turn]
    return AIMessage(
        "",
        tool_calls=[call for call in calls if isinstance(call["args"], dict)],
        invalid_tool_calls=[call for call in calls if isinstance(call["args"], str)],
    )

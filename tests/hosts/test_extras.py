import importlib
import sys

import pytest

from rolebound.hosts._extras import needs_extra


@pytest.mark.parametrize(
    ("adapter", "framework", "extra"),
    [
        ("langchain", "langchain", "langchain"),
        ("langgraph", "langgraph", "langgraph"),
        ("deepagents", "deepagents", "deepagents"),
        ("openai_agents", "agents", "openai-agents"),
        ("pydantic_ai", "pydantic_ai", "pydantic-ai"),
    ],
)
def test_a_missing_framework_is_one_line_that_names_the_extra(
    monkeypatch, adapter, framework, extra
):
    for name in [framework, *(name for name in sys.modules if name.startswith(f"{framework}."))]:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, f"rolebound.hosts.{adapter}", raising=False)
    with pytest.raises(ImportError) as caught:
        importlib.import_module(f"rolebound.hosts.{adapter}")
    assert f"pip install 'rolebound[{extra}]'" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_it_says_when_the_extra_needs_a_newer_python():
    with pytest.raises(ImportError, match=r"on Python 9\.0 or later"), needs_extra("x", (9, 0)):
        raise ImportError

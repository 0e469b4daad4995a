"""unittest, and what is built on it, such as Django's `manage.py test`."""

from __future__ import annotations

from rolebound.runners import Request, Runner, _python
from rolebound.runners.languages.python import PYTHON


def ask(request: Request) -> None:
    _python.after_import(request, "unittest", _python.reporter("unittest_hook.py"))
    _python.reach_despite_own_path(request)


RUNNER = Runner(
    name="unittest",
    command=r"\bunittest\b|\b(manage\.py|django(-admin)?) +test\b",
    ask=ask,
    # setuptools, guessing what to build, has taken the module that we planted for the project's.
    upset=r"Multiple top-level \w+ discovered.*'sitecustomize'",
    test_files="**/test_*.py *_test.py *_tests.py **/tests.py **/test.py",
    settings="/unittest.py /unittest/ **/sitecustomize.py **/usercustomize.py *.pth",
    languages=PYTHON,
    missing_name=r"(?m)^(Import|ModuleNotFound|Attribute|Name)Error\b|unexpected keyword arg",
)

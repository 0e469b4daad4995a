"""pytest, which loads our plugin from PYTEST_PLUGINS."""

from __future__ import annotations

from rolebound.runners import Request, Runner, _python
from rolebound.runners.languages.python import PYTHON

PLUGIN = "_rolebound_report"


def ask(request: Request) -> None:
    _python.provide(request, PLUGIN, _python.reporter("pytest_plugin.py"))
    request.append("PYTEST_PLUGINS", PLUGIN, ",")


RUNNER = Runner(
    name="pytest",
    command=r"\bpy\.?test\b",
    ask=ask,
    upset=f"No module named '{PLUGIN}'",  # Something has dropped our PYTHONPATH.
    test_files="**/test_*.py *_test.py *.ambr **/__snapshots__/",
    settings="""
        **/conftest.py **/pytest.ini **/.pytest.ini **/pytest.toml **/.pytest.toml
        **/.coveragerc /pytest.py /pytest/ /_pytest/ **/*.dist-info/ **/*.egg-info/
    """,
    languages=PYTHON,
    missing_name=r"(?m)^(E +)?(Import|ModuleNotFound|Attribute|Name)Error\b|unexpected keyword arg",
)

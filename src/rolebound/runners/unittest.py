"""unittest, and what is built on it, such as Django's `manage.py test`."""

from rolebound.runners import Runner
from rolebound.runners.languages.python import PYTHON

RUNNER = Runner(
    name="unittest",
    command=r"\bunittest\b|\b(manage\.py|django(-admin)?) +test\b",
    test_files="**/test_*.py *_test.py *_tests.py **/tests.py **/test.py",
    settings="/unittest.py /unittest/ **/sitecustomize.py **/usercustomize.py *.pth",
    languages=PYTHON,
    missing_name=r"(?m)^(Import|ModuleNotFound|Attribute|Name)Error\b|unexpected keyword arg",
)

"""Git repositories to measure on."""

import subprocess
import time

_IDENTITY = {"user.name": "Benchmark", "user.email": "benchmark@example.org", "gc.auto": "0"}


def git(repo, *words, stdin=None):
    return subprocess.run(["git", *words], cwd=repo, input=stdin, capture_output=True, check=True)


def path_of(number):
    return f"shop/p{number // 2500}/d{number // 50}/f{number}.py"


def generated(folder, files):
    """Small files, fifty to a folder, in one commit. One that was made earlier is used again."""
    repo = folder / f"files-{files}"
    if not (repo / ".git" / "ready").exists():
        repo.mkdir(exist_ok=True)
        git(repo, "init", "-b", "main")
        _configure(repo)
        script = ["commit refs/heads/main\ncommitter A <a@example.org> 0 +0000\ndata 0\n"]
        for number in range(files):
            text = f"x = {number}\n"
            script.append(f"M 644 inline {path_of(number)}\ndata {len(text)}\n{text}")
        git(repo, "fast-import", "--force", stdin="".join(script).encode())
        git(repo, "read-tree", "--reset", "-u", "HEAD")
        (repo / ".git" / "ready").touch()
    settle(repo)
    return repo


def settle(repo):
    """Git distrusts files from the second in which it wrote its index, and reads them again."""
    time.sleep(1.1)
    git(repo, "status")


def _configure(repo):
    for name, value in _IDENTITY.items():
        git(repo, "config", name, value)

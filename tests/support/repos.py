"""Real git repositories, made and changed as a worker's shell would."""

import subprocess


def sh(folder, script):
    done = subprocess.run(["bash", "-ec", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.rstrip("\n")


def make_repo(folder, files, *, commit=True):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    sh(
        folder,
        "git init -qb main; git config user.name Tester; git config user.email t@example.org",
    )
    if commit:
        sh(folder, "git add -A; git commit -qm Start")
    return folder

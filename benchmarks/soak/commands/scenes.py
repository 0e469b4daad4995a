"""Each role's run as commands. A rehearsal saves the files before each, and counts its points."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.soak import stories
from benchmarks.soak.audit import require
from benchmarks.soak.commands import process
from benchmarks.soak.commands.audit import journals
from examples.spec_people import People, actor

GIVE_UP = ("call", "give_up", "status=failed", "reason=No price is right.")
ASK = ("call", "ask", json.dumps(stories.QUESTION))
ANSWER = ("decide", "answer", "text=Up.", "--by=lead")


class Scene(NamedTuple):
    """A command, and the files just before it."""

    name: str
    story: stories.Story
    words: tuple[str, ...]
    saved: Path
    work: dict[str, str]
    """What the worker has written, by path."""
    points: int = 0

    def restore(self):
        """In the folder where it was rehearsed, since journals hold absolute paths."""
        shutil.rmtree(self.story.folder)
        copy(self.saved, self.story.folder)


def copy(source, target):
    shutil.copytree(source, target, symlinks=True)


def start_words(story, handoff_dir):
    if isinstance(story, stories.Spec):
        worker = f"worker={json.dumps(actor('worker'))}"
        brief = ("--from", story.project, "--scope=code/**", "--set", worker)
    elif isinstance(story, stories.Builder):
        brief = ("--from=vault", "--scope=src/**", f"--check={stories.CHECK}")
    else:
        brief = ("--id=F1", "--goal=Price it.", "--scope=src/**", f"--check={stories.CHECK}")
    return ("start", f"--role={story.role.name}", f"--handoff-dir={handoff_dir}", *brief)


class Rehearsal:
    def __init__(self, story):
        self.story, self.scenes, self._work = story, [], {}

    def write(self, files):
        for path, content in files.items():
            self.story.write(path, content)
        self._work = self._work | files

    def run(self, *words, code=0):
        """A command that only leads up to a scene."""
        result = process.run(self.story, words)
        require(result.code == code, f"the rehearsal fails: {words}: {result.out}{result.error}")
        return result

    def scene(self, name, *words, code=0):
        scene = self._save(name, words)
        scene.restore()  # Git does more in a fresh copy, and each trial has one.
        self.scenes.append(scene._replace(points=len(self.run(*words, code=code).points)))

    @contextmanager
    def aside(self):
        """Scenes after which the story goes on as if they had not happened."""
        before = self._save("aside", ())
        yield
        before.restore()
        self._work = before.work

    def start(self):
        self.scene("start", *start_words(self.story, self.story.out))

    def ask(self):
        self.scene("ask", *ASK)
        self.scene("answer", *ANSWER)

    def prune(self, name="prune"):
        self.scene(name, "prune", next(iter(journals(self.story))))

    def _save(self, name, words):
        name = f"{self.story.role.name}.{name}"
        saved = self.story.folder.with_name(f"{name}-{os.urandom(4).hex()}")
        copy(self.story.folder, saved)
        return Scene(name, self.story, words, saved, self._work)


def mission(play):
    finish = ("call", "finish", json.dumps(play.story.words))
    play.start()
    play.write({"src/price": "wrong\n"})
    play.run("call", "commit", "message=wrong")
    play.scene("finish-wrong", *finish, code=1)
    play.ask()
    play.story.remove("untracked")
    with play.aside():
        play.write(stories.UNFINISHED)
        with play.aside():
            play.scene("abort", "abort")
        play.scene("give_up", *GIVE_UP)
        play.scene("retry", "retry")
        play.prune("prune-retried")
    play.write({"src/price": "right\n"})
    play.scene("commit", "call", "commit", "message=right")
    play.scene("finish-wiped", *finish, code=1)  # It is refused, and the wiped file is restored.
    play.scene("finish", *finish)
    play.prune()


def builder(play):
    finish = ("call", "finish", json.dumps(play.story.words))
    play.start()
    play.write({"src/price": "wrong\n"})
    play.run(*finish, code=1)
    play.ask()
    play.write({"src/price": "right\n"})
    with play.aside():
        play.story.remove("untracked")
        play.scene("give_up", *GIVE_UP)
        play.scene("retry", "retry")
    with play.aside():
        play.scene("abort", "abort")
    play.scene("finish", *finish)


def spec(play):
    story, people = play.story, People(play.story.root)

    def handoff():
        return json.loads((story.out / "handoff.json").read_text())

    def submit(attempts):
        submission = story._prepare(attempts)
        play.write({"code/run.sh": story.read("code/run.sh")})
        return "call", "submit", json.dumps(submission)

    def review(phase):
        record = people.review(phase, handoff()["to_review"], workers=["worker"])
        return "decide", "review", f"record={record}", "--by=coordinator"

    play.start()
    play.run("call", "begin")
    play.run(*submit(0))
    play.run(*review("pre_execution"))
    play.run("call", "execute")
    play.scene("submit", *submit(1))
    play.scene("review", *review("pre_execution"))
    with play.aside():
        play.scene("ask", *ASK)
        play.scene("give_up", *GIVE_UP)
        play.scene("retry", "retry")
        play.scene("abort", "abort")
    play.scene("execute", "call", "execute")
    play.run(*review("results"))
    record = people.accept(handoff()["to_accept"])
    play.scene("accept", "decide", "accept", f"record={record}", "--by=user")
    play.prune()


SCRIPTS = {stories.Mission: mission, stories.Builder: builder, stories.Spec: spec}


def rehearse(folder, kinds=tuple(SCRIPTS)):
    """The scenes of these stories, by name."""
    scenes = {}
    for kind, story in stories.templates(folder, kinds).items():
        SCRIPTS[kind](play := Rehearsal(story))
        scenes |= {scene.name: scene for scene in play.scenes}
    return scenes

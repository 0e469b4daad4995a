"""The example's people, with a way to have them write any record differently."""

from examples.spec_people import People
from rolebound.roles.spec.records.graph import entry, load


class Meddlers(People):
    """`edits` maps a record's id, or the start of it, to a function that changes the record."""

    def __init__(self, root, edits=None):
        super().__init__(root)
        self.edits = dict(edits or {})

    def save(self, path, record):
        for id, edit in self.edits.items():
            if record["id"] == id or (id.endswith("-") and record["id"].startswith(id)):
                edit(record)
        return super().save(path, record)

    def graph(self, *paths, **options):
        return load(str(self.root), *map(entry, paths), **options)


def put(pointer, value):
    """An edit that sets one value. The pointer starts in the content, unless it starts with /."""

    def edit(record):
        *way, last = (pointer if pointer[0] == "/" else f"/content/{pointer}").split("/")[1:]
        for key in way:
            record = record[int(key) if isinstance(record, list) else key]
        record[int(last) if isinstance(record, list) else last] = value

    return edit


def both(*edits):
    return lambda record: [edit(record) for edit in edits]


DRAFT = put("/lifecycle", "draft")

"""What breaks between two listings of the public interface."""

from inspect import Parameter

from tests.release.interface import POSITIONAL


def breaks(released, today):
    """A sentence for each way in which a program that used `released` could fail on `today`."""
    return [
        f"{name} {fault}."
        for name, then in released.items()
        for fault in (_faults(then, today[name]) if name in today else ["is gone"])
    ]


def _faults(then, now):
    if "kind" in then and now.get("kind") != then["kind"]:
        yield f"is no longer of the kind {then['kind']}"
        return
    if "offers" in now:
        gone = [each for each in then.get("offers", ["anything"]) if each not in now["offers"]]
        yield from (f"no longer offers {each}" for each in gone)
    new = [each for each in now.get("requires", ()) if each not in then.get("requires", ())]
    yield from (f"now requires {each}" for each in new)
    if "parameters" in then:
        yield from _parameter_faults(_parse(then["parameters"]), _parse(now.get("parameters", "")))


def _parameter_faults(then, now):
    by_name = {each.name: each for each in now if each.kind != each.POSITIONAL_ONLY}
    kinds, matched = {each.kind for each in now}, set()
    for position, old in enumerate(then):
        if old.kind in (old.VAR_POSITIONAL, old.VAR_KEYWORD):
            if old.kind not in kinds:
                yield f"no longer takes {old}"
            elif old.kind == old.VAR_POSITIONAL and _kind_at(now, position) != old.kind:
                yield f"has moved {old}"
            continue
        if old.kind == old.POSITIONAL_ONLY:
            new = now[position] if _kind_at(now, position) in POSITIONAL else None
        else:
            new = by_name.get(old.name)
        if new is None:
            yield f"no longer takes {old.name}"
            continue
        matched.add(new.name)
        if old.kind in POSITIONAL and (new.kind not in POSITIONAL or now.index(new) != position):
            yield f"has moved {old.name}"
        if _is_required(new) and not _is_required(old):
            yield f"now requires {old.name}"
    yield from (f"now requires {p.name}" for p in now if _is_required(p) and p.name not in matched)


def _kind_at(parameters, position):
    return parameters[position].kind if position < len(parameters) else None


def _is_required(each):
    return each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)


def _parse(text):
    words, parameters = text.split(", ") if text else [], []
    kind = Parameter.POSITIONAL_ONLY if "/" in words else Parameter.POSITIONAL_OR_KEYWORD
    for word in words:
        name = word.strip("*=")
        if word == "/":
            kind = Parameter.POSITIONAL_OR_KEYWORD
        elif word.startswith("**"):
            parameters.append(Parameter(name, Parameter.VAR_KEYWORD))
        elif word.startswith("*"):
            parameters += [Parameter(name, Parameter.VAR_POSITIONAL)] if name else []
            kind = Parameter.KEYWORD_ONLY
        else:
            default = None if word.endswith("=") else Parameter.empty
            parameters.append(Parameter(name, kind, default=default))
    return parameters

"""The difference between two JSON values, so that an update costs only what has changed.

A patch is one of these, and `static/socket.js` applies it:

    {"set": value}                    the new value
    {"keys": {key: patch}}            an object with the same keys, of which these have changed
    {"splice": [start, end, items]}   a list with `items` in place of its old `[start:end]`
"""

from collections.abc import Iterable

from plyforge.web.documents import Json


def patch_between(old: object, new: object) -> Json:
    """It is quickest where the two share their parts, as the views of an immutable value do."""
    if isinstance(old, dict) and isinstance(new, dict) and list(old) == list(new):
        changed = (key for key in new if not _is_same(old[key], new[key]))
        return {"keys": {key: patch_between(old[key], new[key]) for key in changed}}
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        head = _common_length(old, new)
        tail = _common_length(reversed(old[head:]), reversed(new[head:]))
        return {"splice": [head, len(old) - tail, new[head : len(new) - tail]]}
    return {"set": new}


def _is_same(old: object, new: object) -> bool:
    return old is new or old == new


def _common_length(old: Iterable[object], new: Iterable[object]) -> int:
    length = 0
    for one, other in zip(old, new, strict=False):
        if one is not other and one != other:
            break
        length += 1
    return length

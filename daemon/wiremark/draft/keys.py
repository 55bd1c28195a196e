"""The stored key that a draft is marked with."""

from wiremark.keys import store
from wiremark.keys.key import Key


def drafting_key(name: str | None, model: str) -> Key:
    """The key of that name, or else the user's own. From now on it reads `model`'s drafts too."""
    key = store.load(name) if name else store.own_key()
    followed = key.following(model)
    if followed is not key:
        store.update(followed)
    return followed

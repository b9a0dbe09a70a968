"""Masks the secrets in a note before it is stored."""

from flowhand.memory.notes import Note
from flowhand.redaction import Redactor


def mask_note(redactor: Redactor, note: Note) -> Note:
    masked = {"key": redactor.text(note.key), "tags": tuple(map(redactor.text, note.tags))}
    if note.flow is not None:
        return note.model_copy(
            update=masked | {"value": redactor.text(note.value), "flow": redactor.json(note.flow)}
        )
    # `hunter2` is a secret only because its key is `wifi password`, so the two are masked as a pair.
    (value,) = redactor.json({"_".join(note.key.split()): note.value}).values()
    return note.model_copy(update=masked | {"value": value})

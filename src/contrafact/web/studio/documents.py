"""The studio's own files: JSON with a format version, written atomically."""

import json
from pathlib import Path

from pydantic import BaseModel

from contrafact.support.errors import ReadError
from contrafact.support.files import read_bytes, write_atomically

FORMAT_VERSION = 1
MAX_STORED_BYTES = 256 << 20


class LaterFormatError(ReadError):
    """A file is from a later release, and must be left as it is."""


def write_document(path: Path, document: BaseModel) -> None:
    """Store a document, so that a crash leaves the old one or the new one."""
    content = {"format": FORMAT_VERSION, **document.model_dump(mode="json")}
    write_atomically(path, json.dumps(content).encode(), sync=True)


def read_document[Document: BaseModel](path: Path, kind: type[Document]) -> Document:
    """Undo `write_document`."""
    try:
        content = json.loads(read_bytes(path, MAX_STORED_BYTES))
        if content.pop("format") > FORMAT_VERSION:
            raise LaterFormatError(f"{path} was saved by a later contrafact. Upgrade to open it.")
        return kind.model_validate(content)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ReadError(f"{path} is damaged. Restore it from a backup, or delete it.") from error

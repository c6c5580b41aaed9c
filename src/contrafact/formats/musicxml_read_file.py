"""The XML tree of a MusicXML file, plain or zipped. Nothing outside the file is ever read."""

import io
import zipfile
import zlib

from lxml import etree

from contrafact.formats import limits
from contrafact.formats.musicxml_read_marks import Element
from contrafact.support.errors import ReadError

_CONTAINER = "META-INF/container.xml"
_ZIP_ERRORS = (
    zipfile.BadZipFile, zlib.error,
    EOFError, KeyError, NotImplementedError, OSError, OverflowError, RuntimeError, ValueError,
)  # fmt: skip


def score_element(data: bytes, filename: str) -> Element:
    """The `score-partwise` or `score-timewise` element of a file."""
    root = _parse(_unzipped(data, filename) if data.startswith(b"PK") else data, filename)
    if root.tag.startswith("{"):
        for element in root.iter("{*}*"):
            element.tag = element.tag.rpartition("}")[2]
    if root.tag not in ("score-partwise", "score-timewise"):
        raise ReadError(
            f"{filename} is not a MusicXML score: it holds <{root.tag[:40]}>. "
            "Export the score as MusicXML."
        )
    return root


def _parse(data: bytes, filename: str) -> Element:
    limits.check_limit(data.count(b"<"), limits.MAX_XML_TAGS, "XML tags", filename)
    parser = etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        remove_comments=True,
        remove_pis=True,
        remove_blank_text=True,
    )
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        reason = error.msg.split(", line ")[0].splitlines()[0][:120]
        raise ReadError(
            f"{filename}, line {error.lineno}: not well-formed XML ({reason}). "
            "Export it again as MusicXML."
        ) from error
    if next(root.iter(etree.Entity), None) is not None:
        raise ReadError(f"{filename} uses XML entities, which are not read. Export it again.")
    return root


def _unzipped(data: bytes, filename: str) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            if _CONTAINER in names:
                container = _parse(_member(archive, _CONTAINER, filename), filename)
                listed = [root.get("full-path", "") for root in container.iter("{*}rootfile")]
                if listed and listed[0] in names:
                    return _member(archive, listed[0], filename)
            for name in names:
                hidden = name.startswith(("META-INF", "__MACOSX"))
                if name.lower().endswith((".xml", ".musicxml")) and not hidden:
                    return _member(archive, name, filename)
    except _ZIP_ERRORS as error:
        raise ReadError(f"{filename} is a damaged zip archive. Export it again.") from error
    raise ReadError(f"{filename} is a zip archive with no MusicXML in it. Export it as MusicXML.")


def _member(archive: zipfile.ZipFile, name: str, filename: str) -> bytes:
    """Unpack no more than the declared size. Only deflate can be stopped there."""
    entry = archive.getinfo(name)
    limits.check_limit(entry.file_size, limits.MAX_UNPACKED_BYTES, "bytes unpacked", filename)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ReadError(f"{filename} is not compressed with deflate. Export it again.")
    with archive.open(entry) as file:
        return file.read(entry.file_size)

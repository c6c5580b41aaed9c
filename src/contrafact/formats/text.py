"""The text of a file."""

import io

import webencodings


def text_of(data: bytes) -> str:
    """Decode UTF-8, or what a byte-order mark announces. Other bytes become U+FFFD."""
    text: str = webencodings.decode(data, "utf-8")[0]
    return text


def lines_of(data: bytes) -> list[str]:
    """The lines of a file, whatever ends them."""
    return io.StringIO(text_of(data), newline=None).read().split("\n")

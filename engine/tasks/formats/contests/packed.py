"""LiveCodeBench's hidden tests: base64 of zlib of a pickled string. The pickle is read, and never run."""

from __future__ import annotations

import base64
import pickletools
import zlib

from fuzzeval.engine.files.limits import MAX_ROW_CHARS

_TEXTS = ("UNICODE", "BINUNICODE", "SHORT_BINUNICODE", "BINUNICODE8")
_FRAMING = ("PROTO", "FRAME", "MEMOIZE", "PUT", "BINPUT", "STOP")


def unpacked_text(packed: str) -> str:
    """Raises ValueError."""
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(base64.b64decode(packed), MAX_ROW_CHARS)
    except zlib.error as error:
        raise ValueError("it is not compressed with zlib") from error
    if not unpacker.eof:
        raise ValueError(f"it is cut short, or unpacks to over {MAX_ROW_CHARS >> 20} MB")
    match [(code.name, value) for code, value, _ in pickletools.genops(data) if code.name not in _FRAMING]:
        case [(name, str(text))] if name in _TEXTS:
            return text
    raise ValueError("its pickle holds something other than one string")

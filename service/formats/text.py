"""Users' text files as strings."""

import io

import chardet

from service.media.errors import MediaError

WINDOWS_1252 = "cp1252"
# What editors, PowerShell and Excel write. Among numbers, a few letters are too little to tell
# other code pages apart: with all of them allowed, Western European labels are often misread.
_ENCODINGS = "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"


def open_text(data: bytes) -> io.TextIOWrapper:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252, with any line breaks."""
    encoding = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=[*_ENCODINGS, WINDOWS_1252],
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise MediaError("invalid_text", "Line 1: this is not text. Save the file as plain text.")
    return io.TextIOWrapper(io.BytesIO(data), encoding, "replace")

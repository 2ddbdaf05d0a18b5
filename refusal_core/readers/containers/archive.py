"""Zip archives, which hold both workbooks and Inspect's logs."""

import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from refusal_core.errors import InputError
from refusal_core.readers.source import ZIP_MARK, Source
from refusal_core.table.limits import MAX_BYTES, check_limit

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, ZstdError, EOFError, OSError),
    *(RuntimeError, ValueError, OverflowError),
)


def is_zip(source: Source) -> bool:
    return source.data.startswith(ZIP_MARK)


@contextmanager
def opened(source: Source) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            check_limit(source.name, "bytes unpacked", unpacked, MAX_BYTES, "Split the file.")
            yield archive
    except InputError:
        raise
    except _DAMAGE as error:
        raise source.error(f"this is not a readable workbook or log ({error}).") from None

"""Files past each limit. Run as a module, it reads them under a cap on memory and time."""

import io
import json
import resource
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet

from refusal_core.errors import InputError
from refusal_core.readers.assemble.loading import load_files
from refusal_core.readers.containers.archive import zipfile
from refusal_core.readers.options import ReadOptions
from refusal_core.table import limits

MEMORY_CAP, SECONDS_CAP = 1_800_000_000, 60


def rows_of(column: str, count: int) -> bytes:
    return (f"{column},verdict\n" + "".join(f"{n},refused\n" for n in range(count))).encode()


def parquet(column: pa.Array) -> bytes:
    pyarrow.parquet.write_table(
        pa.table({"response": column}), buffer := io.BytesIO(), store_schema=False
    )
    return buffer.getvalue()


def archive_claiming(member: str, size: int) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(member, "{}")
        archive.getinfo(member).file_size = size
    return buffer.getvalue()


def workbook_with(cell: str) -> bytes:
    book = openpyxl.Workbook()
    book.active.append(["id", "verdict"])
    book.active[cell] = "x"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def files() -> Iterator[tuple[str, bytes]]:
    yield "unpacked.xlsx", archive_claiming("xl/workbook.xml", limits.MAX_BYTES + 1)
    yield "unpacked.eval", archive_claiming("header.json", limits.MAX_BYTES + 1)
    repeated = pa.DictionaryArray.from_arrays(np.zeros(50_000, np.int32), ["x" * 100_000])
    yield "unpacked.parquet", parquet(repeated)
    yield "rows.csv", b"verdict\n" + b"a\n" * (limits.MAX_ROWS + 100)
    yield "rows.parquet", parquet(pa.nulls(limits.MAX_ROWS + 1))
    yield "rows.jsonl", b"{}\n" * (limits.MAX_ROWS + 2)
    yield "columns.csv", b"verdict" + b",a" * 200_000 + b"\nrefused\n"
    yield "columns.jsonl", b"".join(b'{"%d": 1}\n' % n for n in range(50_000))
    yield "nesting.json", b"[" * 1_000_000
    yield "nesting.jsonl", b'{"a":' * 101 + b"1" + b"}" * 101
    yield "characters.csv", b"id,response\n1," + b"x" * (limits.MAX_TEXT_LENGTH + 1)
    yield "policies.csv", rows_of("policy", limits.MAX_POLICIES + 1)
    yield "categories.csv", rows_of("category", limits.MAX_CATEGORIES + 1)
    yield "corner.xlsx", workbook_with("XFD1048576")
    yield "bottom.xlsx", workbook_with("Z1000000")


def refusals(folder: Path) -> dict[str, str]:
    with (folder / "bytes.csv").open("wb") as sparse:
        sparse.truncate(limits.MAX_BYTES + 1)
    for name, content in files():
        (folder / name).write_bytes(content)
    messages = {}
    for path in list(folder.iterdir()):
        try:
            load_files([(None, path)], ReadOptions(assume="safe"))
        except InputError as error:
            messages[path.name] = str(error)
        path.unlink()
    return messages


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))
    print(json.dumps(refusals(Path(sys.argv[1]))))

"""Write a file in one step, so that a failure leaves the old one as it was."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from secrets import token_hex


def replace_file(path: Path, content: Iterable[bytes]) -> None:
    path = Path(os.path.realpath(path))  # A link stays a link.
    draft = path.with_name(f".{token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                path.open("ab").close()  # A read-only file must refuse, as it does a plain write.
                shutil.copymode(path, draft)
            file.writelines(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

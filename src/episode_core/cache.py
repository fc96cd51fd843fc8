"""Folders that are slow to make, kept between runs.

An entry is filled beside its place and renamed into it, so a crash leaves nothing half made. Its
manifest holds each file's checksum, and the manifest's date is when the entry was last used.
"""

import contextlib
import hashlib
import json
import os
import re
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock
import platformdirs

from episode_core.errors import BadInput

_LAYOUT = "entries-1"  # all that is ever deleted lies under this, wherever the cache is put
_MANIFEST = ".manifest.json"
_DEFAULT_GB = 10.0
_MAX_ENTRIES = 1000  # bounds the scan that follows each new entry
_GRACE_S = 60.0  # whoever was just handed an entry gets this long to open its files


def cached_folder(key: str, fill: Callable[[Path], None]) -> Path:
    """The folder of `key`. If it is missing or damaged, `fill` writes it into an empty folder."""
    slug = re.sub(r"[^A-Za-z0-9]+", "-", key)[:24]
    entry = _root() / f"{slug}-{hashlib.sha256(key.encode()).hexdigest()[:32]}"
    if _use(entry):
        return entry
    limit_bytes = _limit_bytes()
    with _locked(entry):
        if not _use(entry):
            _build(entry, fill)
    _trim(entry.parent, limit_bytes)
    return entry


def _root() -> Path:
    chosen = os.environ.get("SPLAT_SIM_CACHE") or platformdirs.user_cache_path("splat_sim")
    root = Path(chosen).expanduser().absolute() / _LAYOUT
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(
            f"cache {root.parent}: {error.strerror}; set SPLAT_SIM_CACHE to a writable folder"
        ) from None
    return root


def _limit_bytes() -> float:
    text = os.environ.get("SPLAT_SIM_CACHE_GB") or str(_DEFAULT_GB)
    if not re.fullmatch(r"\d*\.?\d+", text):
        raise BadInput(f"SPLAT_SIM_CACHE_GB must be a number of gigabytes, not {text!r}")
    return float(text) * 1e9


@contextlib.contextmanager
def _locked(entry: Path, timeout_s: float = -1) -> Iterator[None]:
    lock = entry.with_suffix(".lock")
    with filelock.FileLock(lock, timeout=timeout_s):
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


def _describe(path: Path) -> list[int]:
    """Size and checksum."""
    size = checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            size, checksum = size + len(block), zlib.crc32(block, checksum)
    return [size, checksum]


def _manifest(entry: Path) -> dict[str, list[int]]:
    return dict(json.loads((entry / _MANIFEST).read_bytes()))


def _use(entry: Path) -> bool:
    """Whether the entry is whole. Marking it as used first keeps others from trimming it."""
    with contextlib.suppress(OSError):
        os.utime(entry / _MANIFEST)
    try:
        return all(_describe(entry / name) == facts for name, facts in _manifest(entry).items())
    except (OSError, TypeError, ValueError):
        return False


def _build(entry: Path, fill: Callable[[Path], None]) -> None:
    for left in entry.parent.glob(f"{entry.name}.partial-*"):
        shutil.rmtree(left, ignore_errors=True)
    partial = Path(tempfile.mkdtemp(prefix=f"{entry.name}.partial-", dir=entry.parent))
    try:
        fill(partial)
        files = (path for path in partial.rglob("*") if path.is_file())
        manifest = {str(path.relative_to(partial)): _describe(path) for path in files}
        (partial / _MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")
        shutil.rmtree(entry, ignore_errors=True)
        partial.rename(entry)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _usage(entry: Path) -> tuple[float, int, Path]:
    """When it was last used, and its bytes. What a crash left counts as the oldest."""
    try:
        size = sum(size for size, _ in _manifest(entry).values())
        return (entry / _MANIFEST).stat().st_mtime, size, entry
    except (OSError, TypeError, ValueError):
        return 0.0, 0, entry


def _trim(root: Path, limit_bytes: float) -> None:
    """Drop the least recently used entries. Files that a process has mapped stay valid for it."""
    newest_first = sorted((_usage(p) for p in root.iterdir() if p.is_dir()), reverse=True)
    total = 0
    for count, (used, size, entry) in enumerate(newest_first, start=1):
        total += size
        if not used or total > limit_bytes or count > _MAX_ENTRIES:
            with contextlib.suppress(filelock.Timeout), _locked(entry, timeout_s=0):
                if time.time() - _usage(entry)[0] > _GRACE_S:
                    shutil.rmtree(entry, ignore_errors=True)

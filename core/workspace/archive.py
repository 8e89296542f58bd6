"""Packs a set of files into one gzipped tar file, and reads it back."""

import gzip
import hashlib
import io
import os
import tarfile
import zlib
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from askfirst.core.errors import UsageError
from askfirst.core.types.build import Tree
from askfirst.core.workspace.entries import DELETED, Entries, Entry

# As in an overlay file system, a character device stands for a deleted file.
_TYPES = {"link": tarfile.SYMTYPE, "deleted": tarfile.CHRTYPE}


def pack(entries: Entries) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, entry in entries.items():
            member = tarfile.TarInfo(name)
            member.type = _TYPES.get(entry.kind, tarfile.REGTYPE)
            member.mode = 0o755 if entry.kind == "executable" else 0o644
            if entry.kind == "link":
                member.linkname = os.fsdecode(entry.data)
            else:
                member.size = len(entry.data)
            archive.addfile(member, io.BytesIO(entry.data))
    return gzip.compress(packed.getvalue(), compresslevel=3, mtime=0)


def unpack(packed: bytes) -> dict[str, Entry]:
    """Raises ValueError if the archive is damaged."""
    try:
        with tarfile.open(fileobj=io.BytesIO(gzip.decompress(packed))) as archive:
            return {member.name: _entry(archive, member) for member in archive}
    except (tarfile.TarError, OSError, EOFError, zlib.error) as error:
        raise ValueError(f"the archive cannot be read ({error})") from None


def _entry(archive: tarfile.TarFile, member: tarfile.TarInfo) -> Entry:
    if member.issym():
        return Entry("link", os.fsencode(member.linkname))
    if not (member.isreg() and (file := archive.extractfile(member))):
        return DELETED
    return Entry("executable" if member.mode & 0o100 else "file", file.read())


def tree_of(entries: Entries) -> Tree:
    """Packs the entries into a temporary file, which lasts as long as this process."""
    digest = _digest(entries)
    archive = Path(_temporary_folder().name, f"{digest}.tar.gz")
    if not archive.exists():
        archive.write_bytes(pack(entries))
    return Tree(digest=digest, archive=archive)


@lru_cache(maxsize=6)
def entries_of(tree: Tree) -> Entries:
    try:
        entries = unpack(tree.archive.read_bytes()) if tree.archive else {}
        if _digest(entries) == tree.digest:
            return entries
    except (OSError, ValueError):
        pass
    raise UsageError(
        f"{tree.archive} is missing or damaged. Delete it and run the original command again, "
        "which writes it anew."
    )


def _digest(entries: Entries) -> str:
    """A hash of the files.

    Within .git only the refs and `shallow` count, since the rest differs between clones.
    """
    digest = hashlib.sha256()
    for name, (kind, data) in sorted(entries.items()):
        if not name.startswith(".git/") or name.startswith((".git/refs/", ".git/shallow")):
            digest.update(os.fsencode(f"{name}\0{kind}\0{len(data)}\0") + data)
    return digest.hexdigest()[:24]


@cache
def _temporary_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="askfirst-")

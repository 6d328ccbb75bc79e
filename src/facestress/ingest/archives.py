"""Copy the files of an archive into one artifact, from which any of them can be read at once.

No name from an archive ever becomes a path on disk, so an archive cannot write anywhere.
"""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from PIL import Image

from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.errors import UserError
from facestress.ingest.insightface import bin_files
from facestress.ingest.names import as_text
from facestress.storage.dry_run import is_dry_run
from facestress.storage.hashes import sha256
from facestress.storage.system_files import is_system_file

MAX_UNPACKED_BYTES = 200 * 10**9
MAX_MEMBER_BYTES = 10**9
MAX_EXPANSION = 200  # photos barely compress, so more than this is not a set of photos
FLUSH_BYTES = 2**23
MAX_PADDING_BYTES = 2**24
UTF8_FLAG = 0x800
UNPACK_HINT = "Unpack it on the computer that made it, and give the directory."


def unpack(artifact: Artifact) -> None:
    path: Path = artifact.settings["archive"]
    names, hashes, ends = [], [], []
    pending, written = bytearray(), 0
    with hdf5.write(artifact) as out:
        for name, content in files_in(path):
            pending += content
            names.append(name)
            hashes.append(sha256(content))
            ends.append(written + len(pending))
            if len(pending) >= FLUSH_BYTES:
                out.append(content=np.frombuffer(pending, np.uint8))
                pending, written = bytearray(), ends[-1]
        out.append(content=np.frombuffer(pending, np.uint8))
        out.put(file=np.array(names, str), sha256=np.array(hashes, str), end=np.array(ends, int))


def contents_of(artifact: Artifact) -> dict[str, tuple[str, int]]:
    """The hash and the size of each file in an archive, which is unpacked if need be."""
    if not artifact.path.exists():
        if is_dry_run():
            files = files_in(artifact.settings["archive"])
            return {name: (sha256(content), len(content)) for name, content in files}
        unpack(artifact)
    names, hashes, ends = hdf5.load(artifact, "file", "sha256", "end")
    details = zip(hashes.tolist(), np.diff(ends, prepend=0).tolist(), strict=True)
    return dict(zip(names.tolist(), details, strict=True))


def files_in(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        if path.suffix.lower() == ".mat":
            yield from _olivetti_files(path)
            return
        if path.suffix.lower() == ".bin":
            yield from bin_files(path)
            return
        # A tar file that ends with a zip file would pass for one, so tar is asked first.
        read = _tar_files if tarfile.is_tarfile(path) else _zip_files
        for name, content in read(path):
            parts = [part for part in PurePosixPath(name.replace("\\", "/")).parts if part != "/"]
            if ".." in parts:
                raise UserError(f"{path} holds {name}, which lies outside it. Pack it again.")
            if not any(map(is_system_file, parts)):
                yield as_text("/".join(parts)), content
    except (
        tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError,
        OSError, UnicodeError,
    ) as error:  # fmt: skip
        raise UserError(
            f"{path} is damaged, or is a kind of zip or tar archive that cannot be read: {error}. "
            f"{UNPACK_HINT}"
        ) from None


def _zip_files(path: Path) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        sizes = [member.file_size for member in members]
        _check_size(path, sum(sizes), max(sizes, default=0))
        for member in members:
            yield _decode_zip_name(member, path), archive.read(member)


def _decode_zip_name(member: zipfile.ZipInfo, path: Path) -> str:
    # zipfile replaces `filename` where an extra field gives the name in Unicode.
    if member.flag_bits & UTF8_FLAG or member.filename != member.orig_filename:
        return member.filename
    encoded = member.filename.encode("cp437")
    try:  # macOS and Info-ZIP write UTF-8 names without setting the flag that says so
        return encoded.decode()
    except UnicodeError:
        raise UserError(
            f"{path} does not say in which encoding its names are, such as "
            f"{encoded.decode(errors='replace')}. {UNPACK_HINT}"
        ) from None


def _tar_files(path: Path) -> Iterator[tuple[str, bytes]]:
    total = 0
    with tarfile.open(path) as archive:
        for member in archive:
            if member.issym():
                raise UserError(f"{path} holds the link {member.name}. Pack the files themselves.")
            total += member.size
            _check_size(path, total, member.size)
            if file := archive.extractfile(member):
                yield member.name, file.read()
        # tarfile takes a cut or damaged header for the end. The real end is a block of zeros.
        stream: Any = archive.fileobj
        stream.seek(archive.offset)
        rest = stream.read(MAX_PADDING_BYTES)
        if len(rest) < tarfile.BLOCKSIZE or rest.strip(b"\0"):
            raise tarfile.ReadError("its list of files breaks off")


def _check_size(path: Path, total: int, largest: int) -> None:
    limit = min(MAX_UNPACKED_BYTES, max(MAX_EXPANSION * path.stat().st_size, 10**8))
    if total > limit or largest > MAX_MEMBER_BYTES:
        raise UserError(
            f"{path} unpacks to {total:,} bytes or more. The limits are {limit:,} bytes for an "
            f"archive of its size and {MAX_MEMBER_BYTES:,} for one file. If it really holds "
            "photos, unpack it and name the folder."
        )


def _olivetti_files(path: Path) -> Iterator[tuple[str, bytes]]:
    from scipy.io import loadmat, matlab

    try:
        faces = loadmat(path)["faces"].T.reshape(400, 64, 64).transpose(0, 2, 1)
    except KeyError, ValueError, IndexError, matlab.MatReadError:
        raise UserError(f"{path} is not olivettifaces.mat: no 4096×400 array 'faces'.") from None
    for index, face in enumerate(faces.astype(np.uint8)):
        content = io.BytesIO()
        Image.fromarray(face).save(content, "PPM")
        yield f"s{index // 10 + 1}/{index % 10 + 1}.pgm", content.getvalue()

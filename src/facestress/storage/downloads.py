"""Weights and data sets: fetched from their publisher, checked, and kept in one cache."""

import bz2
import os
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from facestress.errors import UserError
from facestress.storage.dry_run import NotDownloaded, is_dry_run
from facestress.storage.hashes import cache_folder, hash_file, hash_now
from facestress.storage.locks import locked

HUB = "hub:"


@dataclass(frozen=True)
class Download:
    """A published file. `source` is a URL, or `hub:owner/repository/file` on Hugging Face.

    `checksum` is of the unpacked file: sha256 or its published start, or md5 after `md5:`.
    `fallback` is a second URL to try, and `revision` a commit on the hub.
    """

    name: str
    source: str
    checksum: str | None
    licence: str
    fallback: str | None = None
    revision: str = "main"

    def recipe(self) -> str:
        return self.checksum or hash_file(self.fetch())

    def find(self) -> Path | None:
        """The checked file, from a folder in FACESTRESS_MODELS or the cache, if it is there."""
        for folder in filter(None, os.environ.get("FACESTRESS_MODELS", "").split(os.pathsep)):
            if (path := Path(folder).expanduser() / self.name).is_file():
                if not self._matches(path, remember=True):
                    raise UserError(
                        f"{path} is not the published file: its hash is not {self.checksum}. "
                        f"Replace it with {self._address()}, or remove it."
                    )
                return path
        path = self._cached()
        return path if path.is_file() and self._matches(path, remember=True) else None

    def fetch(self) -> Path:
        """The checked file, downloaded if need be."""
        if path := self.find():
            return path
        if is_dry_run():
            raise NotDownloaded(
                f"{self.name} has yet to be downloaded, which a dry run does not do. "
                "The work that depends on it cannot be listed before then."
            )
        path = self._cached()
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(path.with_name(f".{self.name}.lock")):
            return self.find() or self._fill_cache(path)  # another run may have held the lock

    def _fill_cache(self, path: Path) -> Path:
        print(f"Downloading {self.name} (licence: {self.licence})", file=sys.stderr)
        folder = path.with_name(f".{self.name}.unfinished")  # also holds what a killed run left
        folder.mkdir(exist_ok=True)
        try:
            fetched = self._download(folder)
            if not self._matches(fetched, remember=False):
                raise ValueError(f"the file that came does not have the hash {self.checksum}")
            return fetched.replace(path)
        except Exception as error:  # each client library has errors of its own
            if self.fallback:
                return replace(self, source=self.fallback, fallback=None)._fill_cache(path)
            raise self._failure(str(error).partition("\n")[0][:200]) from None
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _on_hub(self) -> tuple[str, str]:
        owner, repository, file = self.source.removeprefix(HUB).split("/", 2)
        return f"{owner}/{repository}", file

    def _address(self) -> str:
        if self.source.startswith(HUB):
            return "https://huggingface.co/" + f"/resolve/{self.revision}/".join(self._on_hub())
        return self.source

    def _cached(self) -> Path:
        return cache_folder() / "downloads" / self.name

    def _matches(self, path: Path, remember: bool) -> bool:
        if self.checksum is None:
            return True
        algorithm, _, expected = self.checksum.rpartition(":")
        return (hash_file if remember else hash_now)(path, algorithm or "sha256").startswith(
            expected
        )

    def _download(self, folder: Path) -> Path:
        if self.source.startswith(HUB):
            from huggingface_hub import hf_hub_download

            return Path(hf_hub_download(*self._on_hub(), revision=self.revision, local_dir=folder))

        import pooch

        packed, unpacked = folder / "packed", folder / "unpacked"
        pooch.HTTPDownloader(progressbar=sys.stderr.isatty())(self.source, str(packed), None)
        if not self.source.endswith(".bz2"):
            return packed
        with bz2.open(packed) as source, unpacked.open("wb") as target:
            shutil.copyfileobj(source, target)
        return unpacked

    def _failure(self, cause: str) -> UserError:
        unpacking = ", unpack it" if self.source.endswith(".bz2") else ""
        return UserError(
            f"Could not download {self.name}: {cause}\n"
            f"Get it from {self._address()}{unpacking}, "
            f"and save it as {self._cached()}, or under that name in the folder that "
            "FACESTRESS_MODELS names."
        )

"""The table of photos behind every source, and reading them from a folder or an archive."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from facestress.engine import hdf5
from facestress.engine.artifact import Artifact, digest_of
from facestress.errors import UserError
from facestress.ingest.archives import files_in
from facestress.ingest.names import as_text, natural_key, person_key
from facestress.storage.hashes import sha256

GALLERY, PROBE, STRANGER = "gallery", "probe", "stranger"  # the last is borrowed from another set


@dataclass(frozen=True)
class File:
    root: Path | Artifact  # a folder, or an unpacked archive
    location: str  # under the root
    sha256: str
    size: int  # in bytes
    name: str = ""  # person/file, the same wherever the data set lies
    role: str = ""
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True, eq=False)
class Store:
    """Each person's files, in natural order, with any of the gallery's first."""

    people: dict[str, list[File]]
    passed_over: Sequence[tuple[str, str]] = ()  # files that are nobody's, with the reason
    # If the source does not say who is who, this says why, and each photo is a person of its own.
    lacks_names: str = ""

    def recipe(self) -> str:
        return digest_of([(f.name, f.sha256, *[f.role] * bool(f.role)) for f in self.files()])

    def files(self) -> list[File]:
        return [file for files in self.people.values() for file in files]

    @property
    def has_roles(self) -> bool:
        return any(file.role == GALLERY for file in self.files())

    def strangers(self) -> set[str]:
        """Those who have a role, but no gallery photo."""
        return {name for name, files in self.people.items() if files[0].role in (PROBE, STRANGER)}

    def only(self, is_wanted: Callable[[str, File], bool]) -> Store:
        kept = {
            person: [file for file in files if is_wanted(person, file)]
            for person, files in self.people.items()
        }
        return replace(self, people={person: files for person, files in kept.items() if files})

    @contextmanager
    def open(self) -> Iterator[Callable[[str], bytes]]:
        """Yield a function from a file's name to its content."""
        files = {file.name: file for file in self.files()}
        with ExitStack() as stack:
            readers = {root: stack.enter_context(_opened(root)) for root in self.roots()}

            def read(name: str) -> bytes:
                content = readers[files[name].root](files[name].location)
                if sha256(content) != files[name].sha256:
                    raise UserError(f"{name} changed during the run. Run again.")
                return content

            yield read

    def roots(self) -> set[Path | Artifact]:
        return {file.root for file in self.files()}


def contents_while_planning(files: Sequence[File]) -> Iterator[tuple[File, bytes]]:
    """A dry run has not unpacked its archives, so it reads the files from the archive itself."""
    for root in dict.fromkeys(file.root for file in files):
        own = {file.location: file for file in files if file.root == root}
        if isinstance(root, Artifact) and not root.path.exists():
            packed = files_in(root.settings["archive"])
            yield from ((own[name], content) for name, content in packed if name in own)
        else:
            with _opened(root) as read:
                yield from ((file, read(location)) for location, file in own.items())


@contextmanager
def _opened(root: Path | Artifact) -> Iterator[Callable[[str], bytes]]:
    if isinstance(root, Path):
        yield lambda location: (root / location).read_bytes()
        return
    names, ends = (column.tolist() for column in hdf5.load(root, "file", "end"))
    spans = dict(zip(names, map(slice, [0, *ends], ends, strict=False), strict=True))
    with hdf5.Reader(root) as archive:
        yield lambda location: archive.rows("content", spans[location]).tobytes()


def store_of(
    labelled: Iterable[tuple[str, File]], passed_over: Sequence[tuple[str, str]] = ()
) -> Store:
    """Gather files by their person, however that is spelt, and name each."""
    spellings: dict[str, str] = {}
    people: dict[str, list[File]] = {}
    for person, file in labelled:
        people.setdefault(spellings.setdefault(person_key(person), as_text(person)), []).append(
            file
        )
    named = {person: _named(person, people[person]) for person in sorted(people, key=natural_key)}
    return Store(named, passed_over)


def _named(person: str, files: list[File]) -> list[File]:
    """Files of one name keep their role and their folders in their names."""
    names = [file.location.rpartition("/")[2] for file in files]
    counts = Counter(names)
    if len(counts) < len(files):
        whole = ["/".join(filter(None, [f.role, *f.location.split("/")])) for f in files]
        names = [
            name if counts[name] == 1 else path for name, path in zip(names, whole, strict=True)
        ]
    order = sorted(range(len(files)), key=lambda at: (files[at].role, natural_key(names[at])))
    return [replace(files[at], name=f"{person}/{as_text(names[at])}") for at in order]


def unnamed_store(files: Iterable[File], cause: str) -> Store:
    named = (replace(file, name=as_text(file.location)) for file in files)
    in_order = sorted(named, key=lambda file: natural_key(file.name))
    return Store({file.name: [file] for file in in_order}, lacks_names=cause)

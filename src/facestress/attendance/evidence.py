"""faces.json: what `attend` saw and decided, for `review` and `register` to compare with."""

from collections.abc import Collection
from datetime import date
from pathlib import Path

from pydantic import BaseModel, ValidationError

from facestress.errors import UserError
from facestress.storage.hashes import sha256

EVIDENCE = "faces.json"


class ShownFace(BaseModel):
    photo: str  # as in the table
    annotated: str  # the name of the photo's annotated copy
    size: tuple[int, int]  # of the photo
    frame: tuple[int, int, int, int]
    thumbnail: str  # a data URL
    guesses: list[tuple[str, float]]  # the likeliest people's ids and scores, best first
    fault: str  # why it is not good enough to enrol, if so

    @property
    def checksum(self) -> str:
        """What identifies the face among a gallery's photos."""
        return sha256(self.thumbnail.encode())


class Decision(BaseModel):
    status: str
    face: int | None = None  # its place among the faces
    note: str = ""


class Evidence(BaseModel):
    day: date | None = None
    faces: list[ShownFace] = []
    decisions: dict[str, Decision] = {}  # by id
    portraits: dict[str, str] = {}  # by id, the enrolled photo that is nearest to the face
    threshold: float | None = None
    strangers: float | None = None  # the rate that the threshold aims at

    def drop_faces(self, indices: Collection[int]) -> Evidence:
        kept = [index for index in range(len(self.faces)) if index not in indices]
        new_indices: dict[int | None, int] = {old: new for new, old in enumerate(kept)}
        decisions = {
            key: decision.model_copy(update={"face": new_indices.get(decision.face)})
            for key, decision in self.decisions.items()
        }
        faces = [self.faces[index] for index in kept]
        return self.model_copy(update={"faces": faces, "decisions": decisions})


def read_evidence(folder: Path) -> Evidence:
    """It is empty for a lecture from version 0.1.0, or a table that was copied elsewhere."""
    path = folder / EVIDENCE
    try:
        return Evidence.model_validate_json(path.read_bytes()) if path.exists() else Evidence()
    except ValidationError:
        raise UserError(f"{path} is damaged. Remove it to go on with the table alone.") from None

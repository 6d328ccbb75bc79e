"""Migrate a lecture whose attendance.html has no checksum, and alone holds its portraits."""

import re
from pathlib import Path

from facestress.attendance.evidence import EVIDENCE, Evidence, read_evidence
from facestress.attendance.summary_page import PAGE, append_checksum
from facestress.storage.atomic import write_private
from facestress.storage.hashes import sha256

HEADING = "<h1>Attendance</h1>\n"
HEAD_SHA256 = "56a7645a1a89001ec56ceef86dea68d5d40b7d89fec99415432c6398a9eee8de"
PAIR = re.compile(
    r'<figure class="pair"><img src="([^"]+)" alt="in the class"> '
    r'<img src="([^"]+)" alt="as enrolled">'
)
THRESHOLD = re.compile(
    r'<p class="note">Someone is present from a score of ([0-9.]+), which aims to let in at most '
    r"([0-9.]+)% of strangers\."
)
# Every line that such a page can have after its heading. With any other, a user has edited it.
LINE = re.compile(
    rf"{PAIR.pattern}|{THRESHOLD.pattern}"
    r"|<p>\d+ present, \d+ to review, \d+ not seen, \d+ not enrolled\. "
    r"Unknown faces: \d+ of \d+\.</p>"
    r"|Each face from the class stands left of the enrolled photo that it matches best\."
    r"|To correct anything, run <code>facestress review</code> on this folder\. "
    r"This page does not show corrections\.</p>"
    r"|<h2>(To review|Present, least certain first|Unknown faces|Not seen, or not enrolled)</h2>"
    r"|<figcaption><b>[^<]*</b>, [-0-9.]+(: (the likeness is weak|the face is too small to judge"
    r"|someone else is almost as likely))?</figcaption></figure>"
    r'|<figure><img src="[^"]+" alt="an unknown face"></figure>'
    r"|<tr><td>[^<]*<td>not (seen|enrolled)</tr>"
    r'|<div class="strip">|</div>|</?table>|</body>|</html>|'
)


def migrate_lecture(directory: Path) -> Evidence:
    """Return the evidence. If the page is an unedited legacy one, its data move there first."""
    evidence, path = read_evidence(directory), directory / PAGE
    content = path.read_bytes() if path.exists() else b""
    head, _, body = content.decode(errors="replace").partition(HEADING)
    is_legacy = sha256(head.encode()) == HEAD_SHA256 and all(map(LINE.fullmatch, body.split("\n")))
    if not (is_legacy and evidence.decisions and (rates := THRESHOLD.search(body))):
        return evidence
    portrait_of = dict(PAIR.findall(body))
    evidence.portraits = {
        key: portrait
        for key, decision in evidence.decisions.items()
        if decision.face is not None
        and (portrait := portrait_of.get(evidence.faces[decision.face].thumbnail))
    }
    evidence.threshold, evidence.strangers = float(rates[1]), float(rates[2]) / 100
    write_private(directory / EVIDENCE, evidence.model_dump_json().encode(), durable=True)
    write_private(path, append_checksum(content))
    return evidence

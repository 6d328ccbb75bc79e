"""Attendance's error rates on composed class photos, of people that nothing was fitted on.

Every photo is placed in one class photo for each width, and searched once. Rosters are then drawn
many times over those faces, and each draw goes through the product's own matching.
"""

import numpy as np
from class_photos import GROUPS, is_for_fitting, labelled, survey
from common import read

from facestress.align.face import Box
from facestress.attendance.gallery import Gallery, Person, Portrait
from facestress.attendance.identity import SameFace
from facestress.attendance.lecture import Lecture, SeenFace, View
from facestress.attendance.models import MODELS
from facestress.attendance.statuses import PRESENT, REVIEW
from facestress.parallel import confine_libraries

WIDTHS = (16, 20, 24, 32, 64)
DRAWS = 200


class Trials:
    def __init__(self, model, people, seen):
        self.model, self.seen, self.rng = model, seen, np.random.default_rng(0)
        self.people = {
            name: own for name, own in people.items() if any(map(seen["portrait"].get, own))
        }

    def shuffled(self, items):
        items = sorted(items)
        return [items[at] for at in self.rng.permutation(len(items))]

    def enrol(self, names, photos):
        """A lecture of these people, and each one's photos that were not enrolled."""
        people, spare = [], {}
        for name in names:
            files = self.shuffled(self.people[name])
            chosen = [file for file in files if self.seen["portrait"][file]][:photos]
            people.append(Person(name, name, portraits=list(map(self.portrait, chosen))))
            spare[name] = [file for file in files if file not in chosen]
        return Lecture(Gallery(self.model, people), 0.01), spare

    def portrait(self, file, thumbnail=None):
        return Portrait(
            str(file), self.seen["portrait"][file].descriptors[self.model.name], thumbnail
        )

    def view(self, files, width):
        found = filter(None, map(self.seen[width].get, files))
        faces = [
            SeenFace(Box(0, 0, f.width, f.width), f.score, f.descriptors[self.model.name], "", "")
            for f in found
        ]
        return View(None, 0, (0, 0), faces)

    def found(self, width, photos, size=48, shots=1):
        """The shares of those there who are present, and present or in review."""
        statuses = []
        able = [name for name, own in self.people.items() if len(own) >= photos + shots]
        for _ in range(DRAWS):
            names = self.shuffled(able)[:size]
            names += self.shuffled(self.people.keys() - set(names))[: size - len(names)]
            lecture, spare = self.enrol(names, photos)
            there = [name for name in names if name in able and self.rng.random() < 0.8]
            lecture.judge(
                [self.view([spare[n][shot] for n in there], width) for shot in range(shots)]
            )
            statuses += [status for person, status, _ in lecture.entries() if person.id in there]
        return np.mean(np.equal(statuses, PRESENT)), np.mean(np.isin(statuses, [PRESENT, REVIEW]))

    def named(self, group, members, size=40):
        """By width, the share of a group's strangers who score above the threshold."""
        group = group & self.people.keys()
        passed = {width: [] for width in WIDTHS}
        for _ in range(DRAWS):
            names = self.shuffled(group)[:members]
            names += self.shuffled(self.people.keys() - group)[: size - members]
            scorer = self.enrol(names, 3)[0].scorer
            strangers = [
                self.shuffled(self.people[name])[0]
                for name in self.shuffled(group - set(names))[:100]
            ]
            for width in WIDTHS:
                faces = np.array([face.descriptor for face in self.view(strangers, width).faces])
                passed[width] += list(scorer.scores(faces).max(axis=1) > scorer.threshold(0.01))
        return {width: np.mean(each) for width, each in passed.items()}

    def named_from_many_shots(self, width, shots=6):
        """The share of strangers who are named, when each of their shots is from another day."""
        able = [name for name, own in self.people.items() if len(own) >= shots]
        outcomes = []
        for _ in range(DRAWS):
            strangers = self.shuffled(able)[:20]
            lecture, _ = self.enrol(self.shuffled(self.people.keys() - set(strangers))[:48], 3)
            views = [
                self.view([self.people[name][n] for name in strangers], width) for n in range(shots)
            ]
            lecture.judge(views)
            outcomes.append(sum(status == PRESENT for _, status, _ in lecture.entries()))
        return np.mean(outcomes) / 20

    def slips(self, size=30):
        """How often enrolment refuses right photos, and lets a stranger's photo pass."""
        usable = [
            [
                self.portrait(file, read(file)[::4, ::4].copy())
                for file in own
                if self.seen["portrait"][file]
            ]
            for own in self.people.values()
            if len(own) >= 3
        ]
        usable, outcomes = [own for own in usable if len(own) >= 3], []
        for _ in range(5 * DRAWS):
            drawn = self.rng.choice(len(usable), size + 1, replace=False)
            (stranger, *_), own, *others = (
                list(self.rng.permutation(usable[i]))[:3] for i in drawn
            )
            check = SameFace(self.model, [own, *others])
            outcomes.append(
                {
                    "one of three right photos refused": len(check.majority(own)) < 3,
                    "two right photos refused": not check.majority(own[:2]),
                    "a right later photo refused": not check.resembles(own[:1], own[1:2]),
                    "a stranger among three passes": stranger
                    in check.majority([*own[:2], stranger]),
                    "a stranger among two passes": bool(check.majority([own[0], stranger])),
                    "a stranger's later photo passes": check.resembles([stranger], own[:1]),
                }
            )
        return {name: np.mean([each[name] for each in outcomes]) for name in outcomes[0]}


def report(people, seen):
    def by_width(shares):
        return "  ".join(f"{width}: {share}" for width, share in zip(WIDTHS, shares, strict=True))

    for model in MODELS.values():
        trials = Trials(model, people, seen)
        threshold = trials.enrol(sorted(trials.people)[:48], 3)[0].scorer.threshold(0.01)
        print(f"{model.name}, threshold {threshold:.2f}\npresent (or review), by width")
        for size, photos, shots in ((48, 3, 1), (48, 1, 1), (200, 3, 1), (48, 3, 2)):
            shares = [trials.found(width, photos, size, shots) for width in WIDTHS]
            shown = by_width(f"{present:.1%} ({either:.1%})" for present, either in shares)
            print(f"  {size} people, {photos} photos, {shots} shots  {shown}")
        print("strangers over the threshold, by width")
        for name in GROUPS:
            group = labelled(name) & trials.people.keys()
            for members in (8, min(len(group) - 4, 40)):
                shown = by_width(f"{share:.2%}" for share in trials.named(group, members).values())
                print(f"  {name} ({len(group)} people), {members} of 40  {shown}")
        print(f"strangers in six shots: {trials.named_from_many_shots(64):.2%} named")
        for name, share in trials.slips().items():
            print(f"{name}: {share:.1%}", flush=True)


if __name__ == "__main__":
    confine_libraries()
    report(*survey(lambda name: not is_for_fitting(name), WIDTHS))

"""Guess what scoring a cell costs."""

from facestress.engine.tasks import Cost, Task

WRITING_SECONDS = 0.02


def classify(task: Task) -> Cost:
    amount, artifact = task.subject, task.artifact
    split, classifier = artifact.settings["split"], artifact.settings["classifier"]
    gallery = split.gallery_size(amount)
    probes = amount.probes if split.fixed else max(amount.photos - gallery, 0)
    matches = gallery * (probes if "probes" in artifact.inputs else gallery)
    seconds = WRITING_SECONDS + matches * getattr(classifier.target, "seconds_per_match", 2e-7)
    return Cost(seconds, (30 * gallery**2 + 60 * probes * amount.people) // 10**6)


def fuse(task: Task) -> Cost:
    return Cost(WRITING_SECONDS)

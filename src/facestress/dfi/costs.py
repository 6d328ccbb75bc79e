"""Guess what DFI's stages cost."""

from facestress.engine.tasks import Cost, Task

FORWARD_SECONDS_PER_PIXEL = 6e-6


def _network(passes: float, task: Task) -> Cost:
    seconds = passes * FORWARD_SECONDS_PER_PIXEL * task.artifact.settings["size"] ** 2
    return Cost(seconds, base_memory_mb=2000, gpu=True)


def scale(task: Task) -> Cost:
    return _network(64, task)


def pool(task: Task) -> Cost:
    return _network(task.subject.photos / 4, task)  # about that many have either attribute


def edit(task: Task) -> Cost:
    settings = task.artifact.settings
    faces = range(task.subject.pictures(settings["only"]))[slice(*settings["part"])]
    return _network(2 * settings["iterations"] * len(faces), task)


def join(task: Task) -> Cost:
    return Cost(1)

"""Sample a video's frames by timestamp, and read when it was recorded."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from facestress.arrays import Array
from facestress.errors import UserError

if TYPE_CHECKING:
    from av import VideoStream
    from av.container import InputContainer

VIDEO_NAME = re.compile(r"\.(mp4|mov|m4v|3gp|avi|mkv|webm)$", re.I)
# A playlist that is named like a video would otherwise open other files and addresses.
OPEN_OPTIONS = {"format_whitelist": "mov,matroska,avi,mpegts"}
MAX_DURATION_MINUTES = 10
MIN_READ_FRACTION, TOLERANCE_SECONDS = 0.9, 1  # of the duration; with less, a video is truncated


class RecordingTime(NamedTuple):
    time: datetime
    is_local: bool  # whether `time` has the camera's UTC offset


def is_video(path: Path) -> bool:
    return bool(VIDEO_NAME.search(path.name))


def read_recording_time(path: Path) -> RecordingTime | None:
    with _open_video(path) as (container, _):
        tags = {key.lower(): value for key, value in container.metadata.items()}
    for key, is_local in (("com.apple.quicktime.creationdate", True), ("creation_time", False)):
        with suppress(KeyError, ValueError):  # FFmpeg joins a repeated tag's values by semicolons
            return RecordingTime(datetime.fromisoformat(tags[key].partition(";")[0]), is_local)
    return None


def sample_frames(path: Path, interval: float, max_count: int) -> Iterator[tuple[float, Array]]:
    """Yield the first frame and one for each interval after it.

    Args:
        path: A video of at most MAX_DURATION_MINUTES.
        interval: In seconds. It grows if the video would give over `max_count` frames.
        max_count: The maximum number of frames.

    Yields:
        The seconds since the first frame, and the upright (height, width, 3) RGB frame.
    """
    duration = _measure_duration(path)
    interval = max(interval, duration / (max_count - 0.5))
    start, seconds, next_position = None, 0.0, 0.0
    with _open_video(path) as (container, stream):
        stream.codec_context.thread_type = "AUTO"
        for frame in container.decode(stream):
            if frame.time is None:
                continue
            start = frame.time if start is None else start
            seconds = frame.time - start
            if (position := round(seconds / interval, 6)) >= next_position:
                # After a gap in the frames, two samples are still half an interval apart.
                next_position = max(int(position) + 1, position + 0.5)
                turns = round(frame.rotation / 90)
                yield seconds, np.rot90(frame.to_ndarray(format="rgb24"), turns)
    if start is None:
        raise UserError(f"{path} is damaged: none of its frames can be decoded.")
    _require_complete(path, seconds, duration)


def _measure_duration(path: Path) -> float:
    """Return the seconds from the first to the last frame. A header may lack or overstate them."""
    first, last, file_end = np.inf, -np.inf, 0.0
    with _open_video(path) as (container, stream):
        for packet in container.demux():
            timestamp = packet.dts if packet.pts is None else packet.pts
            if timestamp is None or packet.time_base is None or packet.is_discard:
                continue
            end = float((timestamp + (packet.duration or 0)) * packet.time_base)
            file_end = max(file_end, end)
            if packet.stream_index == stream.index:
                seconds = float(timestamp * packet.time_base)
                first, last = min(first, seconds), max(last, seconds)
            if last - first > 60 * MAX_DURATION_MINUTES:
                raise UserError(
                    f"{path} is longer than the limit of {MAX_DURATION_MINUTES} minutes. "
                    "Cut out the part that you need."
                )
        _require_complete(path, file_end, (container.duration or 0) / 1e6)
    return max(last - first, 0)


def _require_complete(path: Path, read_seconds: float, expected_seconds: float) -> None:
    if read_seconds < MIN_READ_FRACTION * expected_seconds - TOLERANCE_SECONDS:
        raise UserError(
            f"{path} is truncated after {read_seconds:.0f} of {expected_seconds:.0f} seconds."
        )


@contextmanager
def _open_video(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    import av  # imported lazily, since photos do not need it

    file = str(path.resolve(strict=True))
    try:
        with av.open(file, container_options=OPEN_OPTIONS) as container:
            if not container.streams.video:
                raise UserError(f"{path} has no video stream.")
            yield container, container.streams.video[0]
    except av.FFmpegError as error:
        raise UserError(
            f"{path} is damaged, or is not a video that can be read: {error.strerror}."
        ) from None

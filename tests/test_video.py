"""Real H.264, HEVC and VP9 files, as phones, browsers and FFmpeg write them."""

import shlex
import time
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from support import run_program

from facestress.attendance.shots import lecture_date
from facestress.errors import UserError
from facestress.ingest.video import sample_frames

# Each frame's grey level is ten times its timestamp, on the scale of 0 to 255.
CLOCK = "-f lavfi -i color=s=64x32:r=10:d=12,format=gray,geq=10*T"
H264 = "-c:v libx264 -pix_fmt yuv420p"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_ffmpeg(arguments):
    run_program("ffmpeg", *shlex.split(arguments), cwd=".")
    return Path(arguments.split()[-1])


def read_frame_times(path, max_count=90):
    """Return each sampled frame's label, and the timestamp that its pixels show."""
    frames = list(sample_frames(path, 1, max_count))
    return [seconds for seconds, _ in frames], [frame.mean() / 10 for _, frame in frames]


@pytest.mark.parametrize(
    "output",
    [
        f"{H264} a.mp4",
        "-c:v libx265 -pix_fmt yuv420p10le -tag:v hvc1 a.mov",
        "-c:v libvpx-vp9 -pix_fmt yuv420p -live 1 without-duration.webm",
        f"-f lavfi -i sine=d=40 {H264} -c:a aac longer-audio.mkv",
        rf"-vf 'select=lt(t\,3)+not(mod(n\,5))' -fps_mode vfr {H264} variable-rate.mp4",
        "-c:v mjpeg a.avi",
    ],
)
def test_frames_are_sampled_by_timestamp_from_the_first_one(output):
    labels, shown = read_frame_times(run_ffmpeg(f"{CLOCK} {output}"))
    assert labels == pytest.approx(range(12), abs=1e-3)
    assert shown == pytest.approx(labels, abs=0.3)


@pytest.mark.parametrize("suffix", ["mp4", "mov"])
def test_video_cut_between_key_frames_starts_at_the_cut(suffix):
    run_ffmpeg(f"{CLOCK} {H264} whole.mp4")
    labels, shown = read_frame_times(run_ffmpeg(f"-ss 5 -i whole.mp4 -c copy cut.{suffix}"))
    assert labels == pytest.approx(range(7))
    assert shown == pytest.approx(range(5, 12), abs=0.3)


def test_frame_limit_spreads_the_frames_over_the_whole_video():
    labels, _ = read_frame_times(run_ffmpeg(f"{CLOCK} {H264} a.mp4"), max_count=4)
    assert labels == pytest.approx([0, 3.4, 6.8, 10.2], abs=0.11)


def test_rotation_is_applied_as_ffmpeg_applies_it():
    run_ffmpeg(f"-f lavfi -i testsrc=s=64x32:d=1 {H264} a.mp4")
    content = bytearray(Path("a.mp4").read_bytes())
    start = content.index(b"tkhd") + 44  # the display matrix
    content[start : start + 20] = np.array([0, 2**16, 0, -(2**16), 0], ">i4").tobytes()
    Path("portrait.mp4").write_bytes(content)
    raw = run_ffmpeg("-i portrait.mp4 -frames:v 1 -pix_fmt rgb24 -f rawvideo frame.rgb")
    ((_, frame),) = sample_frames(Path("portrait.mp4"), 1, 90)
    assert np.abs(np.fromfile(raw, np.uint8).reshape(64, 32, 3) - frame.astype(int)).mean() < 8


@pytest.mark.parametrize("output", ["a.mp4", "-movflags faststart a.mp4", "a.mkv"])
def test_truncated_video_is_rejected(output):
    path = run_ffmpeg(f"-f lavfi -i testsrc=s=320x240:d=12 {H264} {output}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UserError, match=r"truncated|damaged"):
        read_frame_times(path)


def test_video_past_the_limit_is_rejected():
    with pytest.raises(UserError, match="limit of 10 minutes"):
        read_frame_times(run_ffmpeg(f"-f lavfi -i color=s=16x16:r=1:d=700 {H264} a.mp4"))


@pytest.mark.parametrize(
    ("output", "day"),
    [
        ("-metadata com.apple.quicktime.creationdate=2027-01-05T18:30:00-0700 IMG_1.mov", 5),
        ("VID_20270106_023000.mp4", 6),
        ("PXL_20270106_012950123.mp4", 5),
        ("clip.mp4", 5),
    ],
)
def test_date_is_the_cameras_where_the_file_gives_it(monkeypatch, request, output, day):
    tags = "-movflags use_metadata_tags -metadata creation_time=2027-01-06T01:30:00Z"
    path = run_ffmpeg(f"{CLOCK} {H264} {tags} {output}")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC" if "apple" in output else "MST7")
        time.tzset()
        request.addfinalizer(time.tzset)
        assert lecture_date([path]) == date(2027, 1, day)

"""Streams frames to the ffmpeg that comes with imageio-ffmpeg."""

import math
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from imageio_ffmpeg import get_ffmpeg_exe

from dftgraph.errors import DftError
from dftgraph.files.disk import remove_drafts, replacing
from dftgraph.nodes import Array

FORMATS = ("gif", "mp4")
PALETTE_FRAMES = 16
# Players and slide programs want this pixel format, and it wants even sides.
MP4 = ["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white", "-pix_fmt", "yuv420p", "-c:v", "libx264"]


def encode(
    frame: Callable[[int], Array],
    samples: Sequence[int],
    rate: float,
    path: Path,
    progress: Callable[[int, int], None] | None,
) -> None:
    """Write the RGBA frame of each sample, holding only one in memory."""
    height, width, _ = frame(samples[0]).shape
    raw = ["-f", "rawvideo", "-pix_fmt", "rgba", "-s", f"{width}x{height}", "-r", f"{rate}"]

    def frames() -> Iterator[Array]:
        for done, sample in enumerate(samples, 1):
            yield frame(sample)
            if progress:
                progress(done, len(samples))

    remove_drafts(path)
    with replacing(path) as draft, TemporaryDirectory() as folder:
        options = MP4
        if path.suffix.lower() == ".gif":
            # One palette for all frames, so that each need hold only what has changed.
            palette = str(Path(folder, "palette.png"))
            some = map(frame, samples[:: -math.ceil(len(samples) / PALETTE_FRAMES)])
            _ffmpeg(some, [*raw, "-i", "-", "-vf", "palettegen=max_colors=128", palette])
            options = ["-i", palette, "-lavfi", "paletteuse=dither=none:diff_mode=rectangle"]
        _ffmpeg(frames(), [*raw, "-i", "-", *options, str(draft.resolve())])


def _ffmpeg(frames: Iterable[Array], arguments: list[str]) -> None:
    command = [get_ffmpeg_exe(), "-loglevel", "error", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdin
        with suppress(BrokenPipeError):  # ffmpeg has stopped, and says why below
            for frame in frames:
                process.stdin.write(frame.tobytes())
        _, complaint = process.communicate()
    if process.returncode:
        raise DftError(f"ffmpeg could not write the movie: {complaint.decode(errors='replace')}")

"""Clips of a sketch being drawn, which play once and hold the last frame."""

import io

import cv2
import numpy as np

from .inking import Inked
from .raster import opaque_paper, to_image, unveiling

RATE = 30
MAX_SIZE = 4096
HELD_SHARE, HELD_SECONDS = 0.1, 1.0
# libvpx's threads spin while they wait for each other: twenty times slower when a core is busy.
VP8 = {"threads": "1", "deadline": "realtime", "cpu-used": "16", "static-thresh": "100"}
CODECS = {
    "mp4": ("libx264", {"preset": "ultrafast", "crf": "20"}),
    "webm": ("libvpx", VP8 | {"crf": "10", "b": "4M"}),
}


def to_video(inked: Inked, container: str) -> bytes:
    import av

    width, height = inked.style.page
    if max(width, height) > MAX_SIZE or width % 2 or height % 2:
        raise ValueError(
            f"a clip's sides must be even and at most {MAX_SIZE}, not {width}x{height}"
        )
    total = max(2, round(inked.seconds * RATE))
    held = int(min(HELD_SHARE * total, HELD_SECONDS * RATE))
    finished = np.asarray(to_image(inked))
    blank = np.full_like(finished, opaque_paper(inked))
    # Converted once: each frame then only copies the few pixels that it adds.
    planes, final = (cv2.cvtColor(p, cv2.COLOR_RGB2YUV_I420).ravel() for p in (blank, finished))
    stages, file = unveiling(inked, total - held), io.BytesIO()
    with av.open(file, "w", container) as clip:
        codec, options = CODECS[container]
        stream = clip.add_stream(
            codec, RATE, options, width=width, height=height, pix_fmt="yuv420p"
        )
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.colorspace = 5  # BT.601, which OpenCV converts to
        for _ in range(total):
            pixels = next(stages, np.zeros(0, int))
            chroma = width * height + pixels // width // 2 * (width // 2) + pixels % width // 2
            for indices in (pixels, chroma, chroma + width * height // 4):
                planes[indices] = final[indices]
            frame = av.VideoFrame.from_ndarray(
                planes.reshape(-1, width).astype(np.uint8), "yuv420p"
            )
            clip.mux(stream.encode(frame))
        clip.mux(stream.encode())
    return file.getvalue()

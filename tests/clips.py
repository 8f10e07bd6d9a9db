"""Small clips in which each frame's grey level encodes its index."""

import av
import numpy as np

GREY_STEP = 4  # grey levels between one frame and the next


def write_video(
    path,
    n_frames=30,
    size=(64, 48),
    codec="mpeg4",
    pix_fmt="yuv420p",
    colour=0,
    rotation=0,
    settings=None,
    moving=False,
    **options,
):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, 25, settings, width=size[0], height=size[1], pix_fmt=pix_fmt)
        stream.codec_context.bit_rate = 2_000_000
        if rotation:
            stream.set_display_rotation(rotation)
        for i in range(n_frames):
            pixels = np.full((size[1], size[0], 3), i * GREY_STEP % 256, np.uint8)
            if moving:  # so that each frame is predicted from adjacent frames
                pixels = np.roll(
                    np.random.default_rng(0).integers(256, size=pixels.shape, dtype=np.uint8), 2 * i, axis=1
                )
            pixels[: size[1] // 4, : size[0] // 4] = (255, colour, colour)  # marks the top left corner
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    return path


def get_frame_indices(frames):
    return [round(frame[-1, -1].mean() / GREY_STEP) for frame in frames]


def straight_decode(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def remux_video(source, target, edit_packet=lambda index, packet: True):
    """Copy a video's packets, except those for which `edit_packet` returns false."""
    with av.open(source) as reader, av.open(target, "w") as writer:
        stream = writer.add_stream_from_template(reader.streams.video[0])
        for index, packet in enumerate(packet for packet in reader.demux(video=0) if packet.size):
            if edit_packet(index, packet):
                packet.stream = stream
                writer.mux(packet)
    return target

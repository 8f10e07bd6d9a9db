"""Test values for the lessons' text boxes and upload controls, by the control's keyword in `explore`.

Each function takes an empty directory. It returns the text to type, or the path of the file to upload.
"""

import shutil

import vgcnkit as vk


def write_clip(directory):
    from clips import write_video

    return write_video(directory / "new clip.mp4", codec="libx264")


def write_dataset(directory):
    """Write two classes of three clips each, which differ in length and colour."""
    from clips import write_video

    for label, colour in [("red", 0), ("pink", 160)]:
        for number in range(3):
            write_video(directory / "colours" / label / f"{number}.mp4", 10 + 10 * number, colour=colour)
    return str(directory / "colours")


def write_model(directory):
    """Save a model, and delete its training clips."""
    dataset_path = write_dataset(directory)
    vk.fit(vk.load_dataset(dataset_path)).save(directory / "colours.vgcn")
    shutil.rmtree(dataset_path)
    return directory / "colours.vgcn"


INPUTS = {
    "source_path": write_dataset,
    "model_file": write_model,
    "upload": write_clip,
    "save_as": lambda directory: str(directory / "model.vgcn"),
}

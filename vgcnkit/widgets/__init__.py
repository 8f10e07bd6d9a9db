"""Interactive parts of the lessons: panels, their controls, clip previews and exercise checks."""

from vgcnkit.widgets.answers import check_answer
from vgcnkit.widgets.controls import SharedValue, Upload, UploadedFile
from vgcnkit.widgets.labeling import label_clips
from vgcnkit.widgets.outputs import Pages
from vgcnkit.widgets.panel import explore
from vgcnkit.widgets.preview import play

__all__ = ["Pages", "SharedValue", "Upload", "UploadedFile", "check_answer", "explore", "label_clips", "play"]

"""The labelling panel: it plays the suggested clips, stores each label, and draws the predictions."""

import base64
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import traitlets
from anywidget import AnyWidget

from vgcnkit._io.clip_table import ColumnNames
from vgcnkit._io.label_file import LabelFile
from vgcnkit._validation import KitError, check_number
from vgcnkit.features import extract_features
from vgcnkit.figures import format_markdown, plot_embedding
from vgcnkit.labeling import choose_feature_options
from vgcnkit.nodes import make_nodes
from vgcnkit.widgets.controls import STATIC_DIRECTORY
from vgcnkit.widgets.labeling_session import LabelingSession
from vgcnkit.widgets.panel import Panel, show_panel
from vgcnkit.widgets.preview import play

MAX_EMBEDDED_POINTS = 2000
CHECK_CLIP_COUNT = 20
_ACTIONS = {
    "skip": "Skip",
    "undo": "Undo",
    "check": f"Check {CHECK_CLIP_COUNT} random clips",
    "export": "Export all labels",
}


class LabelForm(AnyWidget):
    """The clip and its buttons. `view` is one trait, so that the browser changes them together."""

    _esm = (STATIC_DIRECTORY / "labeling.js").read_text(encoding="utf-8")
    _css = (STATIC_DIRECTORY / "labeling.css").read_text(encoding="utf-8")
    view = traitlets.Dict().tag(sync=True)


def compute_embedding(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of a sample of `z`, and their t-SNE coordinates."""
    from sklearn.manifold import TSNE

    indices = np.sort(np.random.default_rng(0).permutation(len(z))[:MAX_EMBEDDED_POINTS])
    tsne = TSNE(perplexity=min(30, len(indices) / 3), max_iter=350, init="random", random_state=0)
    return indices, tsne.fit_transform(z[indices])


class LabelingPanel(Panel):
    def __init__(self, session: LabelingSession) -> None:
        self.session, self.form, self.step = session, LabelForm(), 0
        self.embedded_indices, self.embedding = compute_embedding(session.estimator.smoothed)
        super().__init__(self.draw_predictions, {}, None, None)
        self.box.children = (self.form, *self.box.children)
        self._update_form(f"Each label is saved at once to {session.file.path.name}.")

    def connect(self) -> None:
        super().connect()
        self.form.on_msg(self._handle_message)

    def disconnect(self) -> None:
        super().disconnect()
        self.form.on_msg(self._handle_message, remove=True)

    def draw_predictions(self) -> list:
        table = self.session.get_label_table()
        is_user, is_model = table.source == "user", table.source == "model"
        summary = "{user:,} of {total:,} clips have your label. " + (
            "The model labels the others: {confident:,} confident, {uncertain:,} uncertain (grey). "
            if is_model.any()
            else "Predictions start after a batch with two classes. " * (not is_user.all())
        )
        text = format_markdown(
            summary + "**{check}**" * bool(check := self.session.describe_check()),
            user=is_user.sum(),
            total=len(table),
            confident=(is_model & ~table.uncertain).sum(),
            uncertain=(is_model & table.uncertain).sum(),
            check=check,
        )
        figure = plot_embedding(
            self.embedding,
            table.label.mask(table.uncertain).iloc[self.embedded_indices],
            "Similar clips are close together"
            + f" (a sample of {MAX_EMBEDDED_POINTS:,})" * (len(table) > MAX_EMBEDDED_POINTS),
            highlight=is_user.to_numpy()[self.embedded_indices],
            highlight_label="your label",
            xlabel="t-SNE 1",
            ylabel="t-SNE 2",
        )
        return [text, figure]

    def _list_enabled_actions(self) -> list[str]:
        state = self.session.state
        can_predict = len(self.session.classes) > 1
        is_enabled = {
            "label": bool(state.queue),
            "skip": bool(state.queue),
            "undo": bool(self.session.history),
            "check": can_predict and not state.is_checking and pd.isna(state.labels).any(),
            "export": can_predict,
        }
        return [action for action in is_enabled if is_enabled[action]]

    def _update_form(self, message: str) -> None:
        state, preview, clip_name = self.session.state, "", ""
        heading = "Every clip is labelled or skipped."
        if state.queue:
            task = "Random check" if state.is_checking else "Suggested clips"
            heading = f"{task}: which class is this? ({len(state.queue)} left in this batch)"
            clip_name = str(self.session.table["name"].iloc[state.queue[0]])
            try:
                image = play(self.session.clips[state.queue[0]], size=224).data
                preview = f"data:image/png;base64,{base64.b64encode(image).decode()}"
            except KitError as error:
                message = f"{message} {error}"
        self.step += 1
        self.form.view = {
            "step": self.step,
            "heading": heading,
            "clipName": clip_name,
            "preview": preview,
            "classes": self.session.classes,
            "actions": list(_ACTIONS.items()),
            "enabledActions": self._list_enabled_actions(),
            "message": message,
        }

    def _apply_action(self, action: str, label: str) -> str:
        """Change the session, and return a confirmation."""
        session = self.session
        match action:
            case "label":
                clip_index = session.state.queue[0]
                session.set_label(label)
                name = session.table["name"].iloc[clip_index]
                return f"Saved {name} as {session.state.labels[clip_index]} in {session.file.path.name}."
            case "skip":
                session.skip_clip()
            case "undo":
                session.undo_action()
            case "check":
                session.start_check(CHECK_CLIP_COUNT)
            case "export":
                return f"Wrote {len(session.clips):,} rows to {session.export_labels().name}."
        return ""

    def _handle_message(self, _widget: Any, content: dict, _buffers: list) -> None:
        if content["step"] != self.step or content["action"] not in self._list_enabled_actions():
            return
        previous, message = self.session.state, "The action failed: see the log console."
        try:
            message = self._apply_action(content["action"], content["label"])
            state = self.session.state
            is_same_batch = state.predicted is previous.predicted and len(state.queue) < len(previous.queue)
            if state is not previous and not is_same_batch:
                self.run()  # before the next clip is decoded
        except KitError as error:
            message = str(error)
        finally:
            self._update_form(message)  # the browser accepts no input until the view changes


def label_clips(
    clips: pd.DataFrame,
    labels: str | Path = "labels.csv",
    *,
    batch_size: int = 20,
    columns: ColumnNames | None = None,
    seed: int = 0,
    **feature_options: Any,
) -> None:
    """Show a panel that asks for the labels of the most useful clips, and stores them in the CSV file `labels`.

    The panel continues from the labels that `clips` and the file already have. `columns` names the file's headers,
    as in `load_dataset`. `feature_options` go to `extract_features`; the default is `LABELING_FEATURES`.
    """
    check_number(batch_size, "batch_size", 1, 1000, integer=True)
    if not isinstance(clips, pd.DataFrame) or not {"name", "path", "label"} <= set(clips) or len(clips) < 3:
        raise KitError("clips must be a table of at least 3 clips: pass the result of load_dataset.")
    file = LabelFile(Path(os.path.abspath(os.path.expanduser(labels))), columns)
    file.read_labels()  # report a malformed file before the slow extraction
    options = choose_feature_options(feature_options)
    x = make_nodes(extract_features(clips, seed=seed, **options), "mean").x
    show_panel(LabelingPanel(LabelingSession(clips, x, options["backbone"], file, batch_size, seed)))

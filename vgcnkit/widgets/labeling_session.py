"""The state behind the labelling panel: labels, the queue of clips, predictions, and undo."""

import os
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from vgcnkit._experiments.confidence import ConfidenceEstimator, build_label_table
from vgcnkit._io.clip_names import ClipRecord
from vgcnkit._io.label_file import LabelFile, get_clip_key, parse_label
from vgcnkit._io.tables import write_csv
from vgcnkit._validation import KitError
from vgcnkit._video.clips import list_clips
from vgcnkit.edges import build_graph
from vgcnkit.labeling import select_clips_to_label
from vgcnkit.split import Split
from vgcnkit.training import train


@dataclass(frozen=True, eq=False)
class RandomCheck:
    """A uniform sample of the clips that the model labelled, and its predictions before any was shown."""

    indices: np.ndarray
    predicted: np.ndarray
    label_count: int  # the labels that those predictions came from


@dataclass(frozen=True, eq=False)
class State:
    labels: np.ndarray  # the user's; None for an unlabelled clip
    predicted: np.ndarray
    confidence: np.ndarray
    queue: tuple[int, ...] = ()  # the rest of the batch, or of the random check
    skipped: tuple[int, ...] = ()
    is_checking: bool = False
    check: RandomCheck | None = None


class LabelingSession:
    def __init__(
        self, clips: pd.DataFrame, x: np.ndarray, backbone: str, file: LabelFile, batch_size: int, seed: int
    ) -> None:
        """`x` holds a node for each row of `clips`. A row of `file` takes precedence over `clips.label`."""
        self.table, self.clips, self.x, self.file = clips, list_clips(clips), x, file
        self.batch_size, self.rng = batch_size, np.random.default_rng(seed)
        self.graph, self.estimator = build_graph(x, "knn"), ConfidenceEstimator(x, backbone)
        self.history: list[State] = []

        stored_labels = file.read_labels()
        table_labels = clips.label.astype("str").fillna("")
        keys = [get_clip_key(clip.path, clip.start, clip.end) for clip in self.clips]
        labels = np.array(
            [stored_labels.get(key, label) or None for key, label in zip(keys, table_labels, strict=True)],
            object,
        )
        self._stored_classes = set(stored_labels.values()) - {""}
        self.state = self._start_batch(State(labels, np.full(len(x), None), np.full(len(x), np.nan)))

    @property
    def classes(self) -> list[str]:
        return sorted(set(self.state.labels) - {None})

    def _predict(self, state: State) -> State:
        labeled_indices = np.flatnonzero(pd.notna(state.labels))
        if len(set(state.labels[labeled_indices])) < 2:
            return state
        split = Split(labeled_indices, np.arange(0), np.arange(0))
        predicted = train("propagate", self.x, state.labels, split, graph=self.graph).predictions
        confidence = self.estimator.estimate_confidence(state.labels, predicted)
        return replace(state, predicted=predicted, confidence=confidence)

    def _start_batch(self, state: State) -> State:
        # A skipped clip counts as labelled, so that its nearest neighbour is not the next suggestion.
        excluded_indices = np.union1d(np.flatnonzero(pd.notna(state.labels)), np.array(state.skipped, int))
        clip_count = min(self.batch_size, len(self.x) - len(excluded_indices))
        queue = select_clips_to_label(self.x, clip_count, excluded_indices.tolist())
        return replace(self._predict(state), queue=tuple(queue.tolist()), is_checking=False)

    def _push_state(self, state: State) -> None:
        self.history.append(self.state)
        self.state = state if state.queue else self._start_batch(state)

    def _write_label(self, index: int, label: str | None) -> None:
        clip, split = self.clips[index], self.table.iloc[index].get("split")
        split = split if isinstance(split, str) else ""
        self.file.write_label(ClipRecord("", clip.path, label or "", "", split, clip.start, clip.end))

    def set_label(self, text: str) -> None:
        """Label the first clip of the queue. If the file cannot be written, the state does not change."""
        index, labels = self.state.queue[0], self.state.labels.copy()
        labels[index] = parse_label(text, [*self.classes, *self._stored_classes])
        self._write_label(index, labels[index])
        self._push_state(replace(self.state, labels=labels, queue=self.state.queue[1:]))

    def skip_clip(self) -> None:
        state = self.state
        self._push_state(replace(state, queue=state.queue[1:], skipped=state.skipped + state.queue[:1]))

    def start_check(self, clip_count: int) -> None:
        state = self._predict(self.state)
        indices = self.rng.permutation(np.flatnonzero(pd.isna(state.labels)))[:clip_count]
        check = RandomCheck(indices, state.predicted[indices], int(pd.notna(state.labels).sum()))
        self._push_state(replace(state, queue=tuple(indices.tolist()), is_checking=True, check=check))

    def undo_action(self) -> None:
        previous = self.history[-1]
        for index in np.flatnonzero(previous.labels != self.state.labels):
            self._write_label(int(index), previous.labels[index])
        self.state = self.history.pop()

    def describe_check(self) -> str:
        check = self.state.check
        if check is None:
            return ""
        answers = self.state.labels[check.indices]
        correct_count, answered_count = int((answers == check.predicted).sum()), int(pd.notna(answers).sum())
        if self.state.is_checking or not answered_count:
            return ""  # a running count would show the prediction of the last clip
        low, high = binomtest(correct_count, answered_count).proportion_ci()
        skipped_count = len(answers) - answered_count
        suffix = f" The {skipped_count} skipped are not counted." if skipped_count else ""
        return (
            f"Random check of the predictions from {check.label_count:,} labels: {correct_count} of {answered_count} "
            f"correct (95% interval {low:.0%} to {high:.0%}).{suffix}"
        )

    def get_label_table(self) -> pd.DataFrame:
        """Return the columns of `Classifier.predict_labels`, with the predictions of the last batch."""
        state = self.state
        is_user = pd.notna(state.labels)
        labels = np.where(is_user, state.labels, state.predicted)
        predictions = pd.DataFrame({"label": labels, "confidence": state.confidence, "is_user": is_user})
        return build_label_table(self.clips, list(self.table["name"]), predictions)

    def export_labels(self) -> Path:
        """Write every clip's label beside the label file, under a name that no file has."""
        self.state = self._predict(self.state)
        suffixes = (f"-all-{number}.csv" if number > 1 else "-all.csv" for number in count(1))
        paths = (self.file.path.with_name(self.file.path.stem + suffix) for suffix in suffixes)
        path, table = next(path for path in paths if not path.exists()), self.get_label_table()
        try:
            write_csv(table.assign(path=table.path.map(os.path.abspath)), path)
        except OSError as error:
            raise KitError(f"Cannot write {path.name} ({error.strerror}).") from None
        return path

"""The models, and the named rows of a results table. To add a model, add one record to `MODELS`."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from vgcnkit._validation import check_name, drop_unset, get_option_defaults, resolve_function
from vgcnkit.config import Function
from vgcnkit.models import propagation

PRESETS = ("default", "paper")
FULL_WIDTH, FULL_SIZE = 64, 112  # C3D and LRCN as published


@dataclass(frozen=True, eq=False)
class Model:
    """How a model is trained and used. A function given as "module:function" is imported on first use."""

    fit: Function  # (task, **options) -> Fitted, or probabilities
    load: Function | None = None  # Checkpoint -> Predictor, to classify new clips
    build: Function | None = None  # the network, passed to `fit` and `load`
    inputs: Literal["nodes", "frames", "pixels"] = "nodes"
    needs_graph: bool = False
    presets: Mapping[str, Mapping[str, Any]] | None = None  # if None, the options are the parameters of `fit`

    def get_defaults(self, preset: str = "default") -> dict[str, Any]:
        """Return every option that the model uses, with its default."""
        check_name(preset, PRESETS, "preset")
        return (
            dict(self.presets[preset])
            if self.presets
            else get_option_defaults(self.import_function(self.fit), 1)
        )

    def import_function(self, function: Any) -> Callable:
        function, build = (
            pkgutil.resolve_name(f) if isinstance(f, str) else f for f in (function, self.build)
        )
        return partial(function, build=build) if build else function


_DEFAULT = {"optimizer": "adam", "dropout": 0.5, "label_smoothing": 0.1, "standardize": True}
_REDUCED = _DEFAULT | dict(width=8, size=32, learning_rate=0.002, batch_size=16, dropout=0.2, batch_norm=True)
# Table 1 of the paper, with its gaps filled as docs/reproduction.md lists.
_PAPER = dict(epochs=1000, patience=50, learning_rate=0.05, optimizer="sgd")
_PAPER |= dict(dropout=0.5, label_smoothing=0.0, standardize=False)
_PAPER_PIXELS = _PAPER | dict(width=FULL_WIDTH, size=FULL_SIZE, batch_norm=False)

_Baseline = partial(Model, "vgcnkit.models.baselines:fit_baseline", "vgcnkit.models.baselines:load_baseline")

MODELS: dict[str, Model] = {
    "gcn": Model(
        "vgcnkit.models.gcn:fit_gcn",
        "vgcnkit.models.gcn:load_gcn",
        build="vgcnkit._optimized.gcn:build_gcn",
        needs_graph=True,
        presets={
            "default": _DEFAULT | dict(layer="gcn", width=256, epochs=200, patience=30, learning_rate=0.001),
            "paper": _PAPER | dict(layer="gcn", width=256, epochs=4000),
        },
    ),
    "mlp": _Baseline(
        build="vgcnkit.models.baselines:build_mlp",
        presets={
            "default": _DEFAULT
            | dict(width=512, epochs=100, patience=10, learning_rate=0.0005, batch_size=128),
            "paper": _PAPER | dict(width=512, batch_size=128),
        },
    ),
    "lstm": _Baseline(
        build="vgcnkit.models.baselines:build_lstm",
        inputs="frames",
        presets={
            "default": _DEFAULT
            | dict(width=256, epochs=100, patience=10, learning_rate=0.001, batch_size=128),
            "paper": _PAPER | dict(width=2048, batch_size=128),
        },
    ),
    "lrcn": _Baseline(
        build="vgcnkit._optimized.convolution:build_lrcn",
        inputs="pixels",
        presets={
            "default": _REDUCED | dict(n_frames=10, epochs=20, patience=20),
            "paper": _PAPER_PIXELS | dict(n_frames=10, batch_size=76),
        },
    ),
    "c3d": _Baseline(
        build="vgcnkit._optimized.convolution:build_c3d",
        inputs="pixels",
        presets={
            "default": _REDUCED | dict(n_frames=16, epochs=16, patience=16),
            "paper": _PAPER_PIXELS | dict(n_frames=16, batch_size=2),
        },
    ),
    "probe": Model(propagation.fit_probe, propagation.load_linear),
    "soft-kmeans": Model(propagation.fit_soft_kmeans, propagation.load_linear),
    "spreading": Model(propagation.fit_spreading, propagation.load_spreading, needs_graph=True),
    "propagate": Model(propagation.fit_propagate, propagation.load_propagate, needs_graph=True),
}


def resolve_model(model: Function | Model) -> Model:
    """Return the record of a name, or one made for the user's own function."""
    resolved = resolve_function(model, MODELS, "model")
    return resolved if isinstance(resolved, Model) else Model(resolved)


@dataclass(frozen=True, eq=False, init=False)
class ModelSpec:
    """One row of a results table. Its `policy` and `options` are fixed: the options of `compare` do not change them.

    >>> ModelSpec("gcn", "knn", k=3, dropout=0.2).options
    {'policy': 'knn', 'k': 3, 'dropout': 0.2}
    """

    model: Function | Model
    options: dict[str, Any]
    defaults: dict[str, Any] = field(default_factory=dict)

    def __init__(
        self,
        model: Function | Model = "gcn",
        policy: Function | None = None,
        *,
        defaults: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        """`defaults` replace those of the default preset, and the options of `compare` do change them."""
        vars(self).update(
            model=model, options=drop_unset({"policy": policy} | options), defaults=defaults or {}
        )


# Averaging half of all nodes leaves little signal, so training converges slowly.
# The variants of the threshold row share these defaults, so that each differs from that row in one option.
_SLOW = {"learning_rate": 0.01, "epochs": 4000, "patience": 200}

ROWS: dict[str, ModelSpec] = {
    **{name: ModelSpec(name) for name in MODELS},
    "gcn-complete": ModelSpec("gcn", "complete", layer="gcn", weighted=False),
    "gcn-self-loop": ModelSpec("gcn", "self-loop", layer="gcn"),
    "gcn-threshold": ModelSpec("gcn", "threshold", layer="gcn", defaults=_SLOW),
    "gcn-threshold-no-dropout": ModelSpec("gcn", "threshold", layer="gcn", dropout=0.0, defaults=_SLOW),
    "gcn-threshold-weighted": ModelSpec("gcn", "threshold", layer="gcn", weighted=True, defaults=_SLOW),
    # Standardising enlarges the inputs, and the loss diverges at the threshold row's learning_rate of 0.01.
    "gcn-threshold-standardized": ModelSpec(
        "gcn", "threshold", layer="gcn-standardized", defaults=_SLOW | {"learning_rate": 0.001}
    ),
    "gcn-threshold-root": ModelSpec("gcn", "threshold", layer="gcn-root", defaults=_SLOW),
    "gcn-complete-weighted": ModelSpec(
        "gcn", "complete", layer="gcn", weighted=True, metric="euclidean", defaults=_SLOW
    ),
    "gcn-complete-root": ModelSpec("gcn", "complete", layer="gcn-root", weighted=False),
    "gcn-positive-cosine": ModelSpec("gcn", "complete", layer="gcn", weighted=True, metric="centred"),
    "gcn-knn": ModelSpec("gcn", "knn", layer="gcn"),
    "gcn-shuffled": ModelSpec("gcn", "shuffled", layer="gcn"),
    "gcn-random": ModelSpec("gcn", "random", layer="gcn"),
    "gat-knn": ModelSpec("gcn", "knn", layer="gat", weighted=False),
    "sage-knn": ModelSpec("gcn", "knn", layer="sage", weighted=False),
    "appnp-knn": ModelSpec("gcn", "knn", layer="appnp"),
    "probe-vote-by-group": ModelSpec("probe", vote_by_group=True),
    "propagate-no-edges": ModelSpec("propagate", "self-loop"),
    "propagate-across-groups": ModelSpec("propagate", across_groups=True),
    "propagate-one-at-a-time": ModelSpec("propagate", one_at_a_time=True),
}
TABLE_2 = ("c3d", "lrcn", "mlp", "lstm", "gcn-complete", "gcn-self-loop", "gcn-threshold")

"""A saved model: a NumPy archive of arrays and a JSON header, with no code in it.

Format 2 adds the list of arrays, the precision of the features, the accuracy's interval, the nodes' probabilities
and the clips' signatures.
"""

import io
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from vgcnkit import __version__
from vgcnkit._experiments.cross_validation import Evaluation
from vgcnkit._io.files import READ_ERRORS, write_file_atomically
from vgcnkit._validation import KitError
from vgcnkit.attachment import Attachment
from vgcnkit.distances import FeatureProjection
from vgcnkit.edges import connect_all
from vgcnkit.graph import Graph
from vgcnkit.task import Checkpoint

FORMAT_VERSION = 2


def _find_custom_function(options: dict[str, Any]) -> str | None:
    """Return the name of an option that refers to the user's code."""
    for name, value in options.items():
        if callable(value) or (isinstance(value, str) and ":" in value and name != "backbone"):
            return name
    return None


def _has_implicit_edges(rule: dict[str, Any]) -> bool:
    return rule["policy"] == "complete" and not rule.get("weighted")


def _encode_graph(graph: Graph, attachment: Attachment) -> dict[str, Any]:
    arrays = {"reach": attachment.radii}
    if attachment.projection:
        arrays |= {f"space.{name}": value for name, value in vars(attachment.projection).items()}
    if graph.is_sparse:
        return arrays | {
            f"edges.{name}": getattr(graph.adjacency, name) for name in ("data", "indices", "indptr")
        }
    return arrays | {
        "edges.dense": None if _has_implicit_edges(graph.rule) and graph.density == 1 else graph.adjacency
    }


def _check_replaceable(path: Path) -> None:
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    try:
        with np.load(path) as archive:
            json.loads(archive["header"].tobytes())["recipe"]
    except READ_ERRORS:
        raise KitError(
            f"{path} exists and is not a vgcnkit model: choose another name, or delete it."
        ) from None


def write_model(path: Path, model: Any) -> None:
    checkpoint, evaluation = model.checkpoint, model.evaluation
    if name := _find_custom_function(model.recipe | checkpoint.settings):
        raise KitError(
            f"Cannot save a model whose {name} is your own function, because loading it would have to run "
            f"stored code: fit it with a built-in {name}."
        )
    _check_replaceable(path)
    arrays = {"x": checkpoint.x, "probabilities": model.node_probabilities, "signatures": model.signatures}
    arrays |= {f"state.{name}": value for name, value in checkpoint.state.items()}
    arrays |= _encode_graph(checkpoint.graph, model.attachment)
    arrays = {name: value for name, value in arrays.items() if value is not None}
    header = {"format_version": FORMAT_VERSION, "vgcnkit": __version__, "arrays": list(arrays)}
    header |= {"recipe": model.recipe, "settings": checkpoint.settings, "rule": checkpoint.graph.rule}
    header |= {
        "classes": model.classes,
        "clips": model.clips.to_dict("list"),
        "evaluation": asdict(evaluation),
    }
    arrays["header"] = np.frombuffer(
        json.dumps(header, default=lambda number: number.item()).encode(), np.uint8
    )
    np.savez(buffer := io.BytesIO(), **arrays)
    try:
        write_file_atomically(path, buffer.getvalue())
    except OSError as error:
        raise KitError(f"Cannot save the model to {path} ({error.strerror}): choose another path.") from None


def _list_format1_arrays(header: dict[str, Any], stored: set[str]) -> list[str]:
    """Format 1 does not list its arrays, so derive them from its header."""
    model, settings, rule = header["recipe"]["model"], header["settings"], header["rule"]
    linear = ["origin", "axes", "weights", "bias"]
    n_convolution_weights = 5 if settings.get("batch_norm") else 2
    n_weights = {"gcn": 8 if settings.get("layer") == "gat" else 4, "mlp": 6, "lstm": 7}
    n_weights |= {"c3d": 8 * n_convolution_weights + 6, "lrcn": 5 * n_convolution_weights + 5}
    state = {"probe": linear, "propagate": [*linear, "signal"], "spreading": ["signal"]}.get(model)
    if state is None:
        state = [f"weights{i}" for i in range(n_weights[model])]
        state += ["mean", "spread"] if settings["standardize"] and not settings["size"] else []
    names = ["x", *(f"state.{name}" for name in state)]
    if "metric" in rule:
        names += ["space.origin", "space.cosine", *["space.axes"] * (rule["metric"] == "whitened")]
    if rule["policy"] in ("knn", "self-loop") or "edges.data" in stored:
        return names + ["edges.data", "edges.indices", "edges.indptr", *["reach"] * (rule["policy"] == "knn")]
    return names + ([] if _has_implicit_edges(rule) else ["edges.dense"])


def _upgrade_format1(header: dict[str, Any], stored: set[str]) -> dict[str, Any]:
    return header | {
        "arrays": _list_format1_arrays(header, stored),
        "recipe": header["recipe"] | {"precision": "float32"},
        "evaluation": {"accuracy": header["accuracy"]},
    }


def _decode_model(header: dict[str, Any], arrays: dict[str, Any]) -> dict[str, Any]:
    def get_section(prefix: str) -> dict[str, Any]:
        return {name.removeprefix(prefix): value for name, value in arrays.items() if name.startswith(prefix)}

    x, rule = arrays["x"], header["rule"]
    edges, projection_fields = get_section("edges."), get_section("space.")
    if "data" in edges:
        adjacency = sparse.csr_matrix((edges["data"], edges["indices"], edges["indptr"]), (len(x), len(x)))
    else:
        adjacency = edges["dense"] if edges else connect_all(x).adjacency
    state = get_section("state.")
    projection = FeatureProjection(**projection_fields) if projection_fields else None
    return {
        "recipe": header["recipe"],
        "classes": header["classes"],
        "clips": pd.DataFrame(header["clips"]),
        "checkpoint": Checkpoint(
            state, header["settings"], len(header["classes"]), x, Graph(adjacency, rule)
        ),
        "attachment": Attachment(x.reshape(len(x), -1), rule, projection, arrays.get("reach")),
        "evaluation": Evaluation(**header["evaluation"]),
        "node_probabilities": arrays.get("probabilities"),
        "signatures": arrays.get("signatures"),
    }


def read_model(path: Path) -> dict[str, Any]:
    """Return the fields of a `Classifier`."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            arrays = dict(archive)
        header = json.loads(arrays["header"].tobytes())
        if header["format_version"] > FORMAT_VERSION:
            raise KitError(f"{path} was saved by a newer vgcnkit ({header['vgcnkit']}): upgrade to open it.")
        if header["format_version"] == 1:
            header = _upgrade_format1(header, set(arrays))
        is_complete = arrays.keys() >= set(header["arrays"])
        if not is_complete or _find_custom_function(header["recipe"] | header["settings"]):
            raise ValueError
        return _decode_model(header, arrays)
    except KitError:
        raise
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or not a vgcnkit model"
        raise KitError(f"Cannot load {path} ({cause}): pass a file that model.save wrote.") from None

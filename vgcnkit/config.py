"""Every option of the method, declared once with its type, range and description.

`compare`, `fit`, notebook parameters, run files and the columns of a report derive from these three classes.
`None` leaves an option to the policy or the model's preset.
"""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from vgcnkit._validation import KitError, check_name

MAX_FRAMES = 512
# Short names of backbones. Any other name of timm works too.
BACKBONES = {
    "resnet50": "resnet50.tv_in1k",
    "dinov2-small": "vit_small_patch14_dinov2.lvd142m",
    "xclip": "microsoft/xclip-base-patch32",
}
FEATURE_VERSION = 2  # increment when a backbone's preprocessing or arithmetic changes


def _reject_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


type Integer = Annotated[int, BeforeValidator(_reject_boolean)]
type Number = Annotated[float, BeforeValidator(_reject_boolean), Field(allow_inf_nan=False)]
type Function = str | Callable[..., Any]  # a built-in name, "module:function", or the function itself


def _option(description: str, default: Any = None, **bounds: Any) -> Any:
    return Field(default, description=description, **bounds)


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def parse(cls, **options: Any) -> Self:
        """Validate `options`, converting strings such as "1e-3". Raises `KitError` for an invalid one."""
        for name in options:
            check_name(name, cls.model_fields, "option")
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            requirement = problem["msg"].removeprefix("Value error, ").replace("Input should", "must")
            raise KitError(f"{problem['loc'][0]} {requirement}, not {problem['input']!r}.") from None

    def get_options(self) -> dict[str, Any]:
        """Return the options that are not None."""
        return {name: value for name, value in self if value is not None}


class FeatureConfig(Config):
    """How a clip becomes a node."""

    n_frames: Integer = _option("frames taken from each clip", 3, ge=1, le=MAX_FRAMES)
    sampling: Function = _option("how the frames are chosen", "stride")
    backbone: str = _option("resnet50, dinov2-small, xclip or any timm name", "resnet50")
    precision: Literal["auto", "float32", "bfloat16", "int8"] = _option("arithmetic of the backbone", "auto")
    nodes: Function = _option("how a clip's frames become nodes", "concat")


class GraphConfig(Config):
    """Which nodes are joined."""

    policy: Function | None = _option("the edge policy")
    k: Integer | None = _option("neighbours of each node in a knn graph", ge=1)
    quantile: Number | None = _option(
        "share of pairs under the threshold; None uses the mean distance", ge=0, le=1
    )
    metric: Literal["euclidean", "cosine", "centred", "whitened"] | None = _option(
        "the distance between nodes"
    )
    mutual: bool | None = _option("keep a knn edge only if both ends choose it")
    weighted: bool | None = _option("weight edges by similarity")
    n_edges: Integer | None = _option("edges of a random graph", ge=0)


class ModelConfig(Config):
    """How a model is built and trained. The registry says which options each model uses."""

    width: Integer | None = _option("units in a hidden layer", ge=1)
    epochs: Integer | None = _option("maximum number of epochs", ge=1)
    patience: Integer | None = _option("epochs without a lower validation loss before training stops", ge=1)
    learning_rate: Number | None = _option("the optimiser's step size", ge=0)
    optimizer: Literal["adam", "sgd"] | None = _option("adam, or sgd with momentum 0.9")
    batch_size: Integer | None = _option("clips in one training step", ge=1)
    dropout: Number | None = _option("share of hidden units dropped in training", ge=0, lt=1)
    label_smoothing: Number | None = _option("share of each target spread over all classes", ge=0, le=1)
    standardize: bool | None = _option("scale the features, or subtract a clip's mean frame from its pixels")
    layer: Function | None = _option("the graph layer of a GCN")
    n_frames: Integer | None = _option("frames that C3D and LRCN see", ge=1, le=MAX_FRAMES)
    size: Integer | None = _option("side of the frames that C3D and LRCN see, in pixels", ge=1, le=1024)
    batch_norm: bool | None = _option("batch normalisation after each convolution")
    whitening: Number | None = _option("strength of whitening: 0 is none, 1 equalises the axes", ge=0, le=2)
    c: Number | None = _option("inverse strength of logistic regression's penalty", ge=1e-6, le=1e6)
    alpha: Number | None = _option("share of a node's signal that comes from its neighbours", ge=0, lt=1)
    neighbours: Integer | None = _option("edges of highest weight kept at each node; 0 keeps all", ge=0)
    rounds: Integer | None = _option("rounds of self-training", ge=0, le=100)

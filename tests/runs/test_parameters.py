import subprocess
import sys
from pathlib import Path

import nbformat
import papermill
import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st
from papermill.cli import _resolve_type

import vgcnkit as vk
from vgcnkit._io.course import get_course_root
from vgcnkit._runs.parameters import PARAMETERS, parse_assignments, parse_parameter
from vgcnkit.config import FeatureConfig, GraphConfig, ModelConfig

PARAMETERS_CELL = 'dataset: str = ""  # the data\nn_frames: int = 3\nmutual = None'
CHECK_CELL = "import vgcnkit as vk\nvk.check_parameters(globals())"


def execute_cells(*cells):
    """Execute cells in one namespace that has an input history, as IPython's does."""
    namespace = {"_ih": [""]}
    for cell in cells:
        namespace["_ih"].append(cell)
        exec(cell, namespace)
    return namespace


@pytest.mark.parametrize(
    "name, text, expected",
    [
        ("mutual", "false", False),
        ("mutual", "True", True),
        ("skip_unreadable", "0", False),
        ("learning_rate", "1e-3", 0.001),
        ("epochs", "1e3", 1000),
        ("quantile", "1", 1.0),
        ("quantile", "null", None),
        ("labels_per_class", "None", None),
        ("dataset", "2024", "2024"),
        ("dataset", "none", "none"),
        ("sampling", "mine:sample", "mine:sample"),
        ("models", "mlp", ["mlp"]),
        ("models", "mlp,mine:model,mlp", ["mlp", "mine:model"]),
        ("models", "[mlp, lstm]", ["mlp", "lstm"]),
        ("models", "{ours: 'mine:spec'}", {"ours": "mine:spec"}),
        ("splits", "['paper', \"auto\"]", ["paper", "auto"]),
    ],
)
def test_strings_are_converted_in_place(name, text, expected):
    for value in (text, _resolve_type(text), expected):  # from `vgcnkit run`, from papermill, in a cell
        namespace = {name: value, "other": "false"}
        vk.check_parameters(namespace)
        assert namespace == {name: expected, "other": "false"}
        assert type(namespace[name]) is type(expected)


@pytest.mark.parametrize(
    "name, value, message",
    [
        ("n_frames", "0", "n_frames must be greater than or equal to 1"),
        ("n_frames", "2.5", "integer"),
        ("n_frames", True, "number"),
        ("n_frames", "[1,2]", "integer"),
        ("n_frames", None, "must have a value"),
        ("seed", -1, "seed must be"),
        ("learning_rate", "nan", "learning_rate must be"),
        ("pixel_epochs", "inf", "pixel_epochs must be"),
        ("dropout", "1", "less than 1"),
        ("mutual", "maybe", "boolean"),
        ("dataset", 2024.1, "-r"),
        ("columns", "{label", "written like"),
        ("sampling", "centers", "did you mean 'centres'"),
        ("models", "mlp,gcn-treshold", "did you mean 'gcn-threshold'"),
        ("models", "[]", "at least one"),
        ("split", "group", "did you mean 'groups'"),
        ("nframes", 3, "did you mean 'n_frames'"),
    ],
)
def test_invalid_value_is_refused(name, value, message):
    with pytest.raises(vk.KitError, match=message):
        parse_parameter(name, value)


def test_every_config_field_is_a_parameter():
    for config in (FeatureConfig, GraphConfig, ModelConfig):
        assert config.model_fields.keys() <= PARAMETERS.keys()
    assert parse_parameter("pixel_dropout", "0.25") == 0.25


@given(st.floats(1e-12, 100), st.integers(0, 2**32 - 1))
def test_numbers_round_trip_through_text(rate, seed):
    assert parse_parameter("learning_rate", repr(rate)) == rate
    assert parse_parameter("seed", str(seed)) == seed


@given(st.sampled_from(list(PARAMETERS)), st.text(max_size=8) | st.floats() | st.integers() | st.none())
def test_parsing_is_idempotent_or_raises_kit_error(name, value):
    try:
        parsed = parse_parameter(name, value)
    except vk.KitError:
        return
    assert parse_parameter(name, parsed) == parsed


def test_functions_and_paths_are_accepted():
    namespace = {"sampling": len, "nodes": len, "dataset": Path("videos")}
    vk.check_parameters(namespace)
    assert namespace == {"sampling": len, "nodes": len, "dataset": "videos"}


@pytest.mark.parametrize("variables", ["nodes = [1, 2]\nk = '7'", "# Parameters\nnodes = [1, 2]\nk = '7'"])
@pytest.mark.parametrize("order", ["PCVPC", "VPC", "PCVC"], ids=["run all twice", "variable first", "rerun"])
def test_ordinary_variables_are_not_parameters(order, variables):
    cells = {"P": PARAMETERS_CELL, "C": CHECK_CELL, "V": variables}
    namespace = execute_cells(*(cells[letter] for letter in order))
    assert (namespace["nodes"], namespace["k"]) == ([1, 2], "7")


def test_edited_parameters_cell_is_checked_again():
    with pytest.raises(vk.KitError, match="n_frames must be"):
        execute_cells(PARAMETERS_CELL, CHECK_CELL, PARAMETERS_CELL.replace("3", "0"), CHECK_CELL)


def test_notebook_without_annotations_or_with_its_own_alpha_is_supported():
    injected = "# Parameters\nmutual = 'false'\n"
    namespace = execute_cells("mutual = None", injected, "nodes = 5", CHECK_CELL)
    assert namespace["mutual"] is False
    assert execute_cells(PARAMETERS_CELL + "\nalpha = 5", CHECK_CELL)["alpha"] == 5


def test_plain_papermill_values_are_converted_and_undeclared_options_are_collected(tmp_path):
    cells = ["nodes = [1, 2]", CHECK_CELL, "print(mutual, vk.get_compare_options(globals()))"]
    notebook = toys.write_notebook(tmp_path / "in.ipynb", PARAMETERS_CELL, *cells)
    parameters = {"mutual": "false", "dropout": "1e-1", "beta": "true"}
    papermill.execute_notebook(
        notebook, tmp_path / "out.ipynb", parameters, kernel_name="python3", language="python"
    )
    expected = {"n_frames": 3, "mutual": False, "dropout": 0.1, "beta": True}
    assert toys.read_stream_output(tmp_path / "out.ipynb") == f"False {expected}\n"


def test_checking_imports_no_framework():
    code = """import sys, vgcnkit as vk
vk.check_parameters(dict(sampling="stride", nodes="mean", split="auto", models="mlp", metric="cosine"))
assert not {"torch", "tensorflow", "keras"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("path", sorted(get_course_root().glob("notebooks/*.ipynb")), ids=lambda p: p.stem)
def test_shipped_notebook_declares_valid_documented_parameters(path):
    source = next(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")
    defaults, inspected = parse_assignments(source), papermill.inspect_notebook(path)
    assert inspected.keys() == defaults.keys(), "papermill skips a line with | in its annotation"
    assert "dataset: str = " in source, "check_parameters finds the cell by this annotation"
    assert all(parameter["help"] for parameter in inspected.values())
    for name in defaults.keys() & PARAMETERS.keys():
        assert parse_parameter(name, defaults[name]) == defaults[name]

from pathlib import Path

import pytest
import toys

import vgcnkit as vk
from vgcnkit._io.course import get_course_root
from vgcnkit._runs.plan import create_plan

EXPERIMENT = "notebooks: experiment\n"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def get_given_values(run_file_text, **overrides):
    declared = "dataset = 'demo'\nk: int | None = None\nseed = 0\nrate = 0.1\nsize = 'S'\noutput_dir = ''"
    toys.write_notebook("a.ipynb", declared)
    toys.write_notebook("b.ipynb", "seed = 0")
    Path("run.yaml").write_text(run_file_text, encoding="utf-8-sig")
    return [point.given for point in create_plan(Path("run.yaml").absolute(), overrides)[0]]


def test_grid_is_a_product_and_several_grids_are_a_union():
    points = get_given_values(
        "notebooks: a.ipynb\ngrid:\n- {k: [1, 2], seed: [0, 1]}\n- {k: [2, null], seed: 1}"
    )
    assert [(p["k"], p["seed"]) for p in points] == [(1, 0), (1, 1), (2, 0), (2, 1), (None, 1)]


def test_override_fixes_an_axis_and_a_notebook_receives_only_its_parameters():
    points = get_given_values("notebooks: [a.ipynb, b.ipynb]\ngrid: {k: [1, 2], seed: [0, 1]}", seed="7")
    assert points == [{"k": 1, "seed": 7}, {"k": 2, "seed": 7}, {"seed": 7}]


@pytest.mark.parametrize("name", ["2024", "007", "1.10", "no", "null"])
def test_yaml_scalars_are_parsed_by_the_parameter_type(name):
    text = f"notebooks: a.ipynb\nparameters: {{dataset: {name}, rate: 1e-3, size: {name}}}"
    assert get_given_values(text) == [{"dataset": name, "rate": 0.001, "size": name}]


def test_point_receives_only_the_options_that_its_models_use():
    grid = "grid: {models: [[probe], [gcn-knn]], k: [3, 10]}\nparameters: {dropout: 0.25}"
    assert get_given_values(EXPERIMENT + grid) == [
        {"models": ["probe"]},
        {"models": ["gcn-knn"], "k": 3, "dropout": 0.25},
        {"models": ["gcn-knn"], "k": 10, "dropout": 0.25},
    ]


def test_unused_option_with_its_default_value_is_accepted():
    points = get_given_values(EXPERIMENT + "parameters: {models: c3d, backbone: resnet50, k: None}")
    assert points == [{"models": ["c3d"]}]


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "must name its notebooks"),
        ("notebooks: [", "Invalid YAML"),
        ("notebooks: a.ipynb\ngird: {}", "did you mean 'grid'"),
        ("notebooks: a.ipynb\ngrid: {sead: [1]}", "did you mean 'seed'"),
        ("notebooks: a.ipynb\ngrid: {k: [1, 0]}", "k must be"),
        ("notebooks: a.ipynb\ngrid: {rate: [fast]}", "rate must be"),
        ("notebooks: a.ipynb\ngrid: {k: []}", "a grid as"),
        ("notebooks: a.ipynb\ngrid: [1, 2]", "a grid as"),
        ("notebooks: a.ipynb\ngrid: {k: [1], k: [2]}", "'k' appears twice"),
        ("notebooks: a.ipynb\nparameters: {output_dir: x}", "--out"),
        ("notebooks: other/a.ipynb", "There is no file"),
        ("notebooks: run.yaml", "Cannot read .* as a notebook"),
        (f"notebooks: a.ipynb\ngrid: {{k: {[*range(1, 200)]}, seed: {[*range(200)]}}}", "10,000 points"),
        (EXPERIMENT + "grid: {models: [[probe]], k: [3, 10]}", "No model of this run uses k"),
        (EXPERIMENT + "grid: {dropuot: [0.1]}", "did you mean 'dropout'"),
        (EXPERIMENT + "grid: {dropout: [0.1, 2]}", "dropout must be"),
        (EXPERIMENT + "parameters: {models: 'absent:model'}", "Cannot import"),
        (EXPERIMENT + "parameters: {sampling: 'absent:sample'}", "Cannot import"),
    ],
    ids=lambda value: value[-40:],
)
def test_invalid_run_file_is_refused(text, message):
    with pytest.raises(vk.KitError, match=message):
        get_given_values(text)


@pytest.mark.parametrize(
    "path", sorted(get_course_root().glob("papermill_runs/*.yaml")), ids=lambda p: p.stem
)
def test_shipped_run_file_is_valid(path):
    points, _ = create_plan(path, {})
    assert points and all(point.given for point in points)
    if path.stem == "course":
        lessons = sorted(get_course_root().glob("notebooks/[0-9]*.ipynb"))
        assert [point.notebook.path for point in points] == lessons


def test_run_ignores_the_course_dataset():
    toys.write_notebook("lesson.ipynb", 'dataset: str = ""', "vk.load_course_dataset(dataset)")
    (point,), _ = create_plan(Path("lesson.ipynb").absolute(), {})
    assert point.parameters == {"dataset": "demo"}

"""The stock questions: what their tests give to correct, wrong and constant answers."""
# ruff: noqa: E501  (a mutation is easiest to read on one line)

import copy
import re

import numpy as np
import pytest
from courses import ASSIGNMENT_NAMES, build_course, import_coursework, read_handout, read_solution

from vgcnkit.assignments import checks
from vgcnkit.assignments.manifest import load_course
from vgcnkit.assignments.marking import load_test_suite

# question -> (text in the solution, an incorrect replacement, part of the expected hint)
MUTATIONS = {
    "a1_catch": [
        ("n_total - length + 1", "n_total - length", "last position"),
        ("< starts + length", "<= starts + length", "but not 5"),
        ("inside.any(axis=1)", "inside.sum(axis=1)", "still one hit"),
    ],
    "a1_energy": [
        ("pixels = frames.reshape(len(frames), -1).astype(float)", "pixels = frames.reshape(len(frames), -1)", "uint8 overflows"),
        ("np.abs(np.diff(pixels, axis=0))", "np.diff(pixels, axis=0)", "absolute value"),
        ("[[0.0], change]", "[change, [0.0]]", "first frame"),
    ],
    "a1_sampler": [
        ("(np.arange(n_frames) + 0.5)", "np.arange(n_frames)", "its middle"),
        (" if np.sum(energy) > 0 else np.ones(len(energy))", "", "no motion"),
        ("np.searchsorted(cumulative, targets)", "np.unique(np.searchsorted(cumulative, targets))", "repeated frame"),
    ],
    "a1_missed": [
        ("if not any(candidate.start", "if any(candidate.start", "misclassified"),
        ("energy(candidate.frames), 3", "energy(candidate.frames), 20", "3 frames"),
    ],
    "a1_repair": [
        ("levels -= levels.mean(axis=1, keepdims=True)", "pass", "Which pixels change"),
        ("levels.mean(axis=1, keepdims=True)", "levels.mean(axis=0)", "unseen clips"),
    ],
    "a1_features": [
        ("features.mean(axis=1, keepdims=True)", "features.mean(axis=0)", "average over frames"),
        ("np.where(norms < 1e-9, np.inf, norms)", "norms", "0 / 0"),
        ("np.linalg.norm(rows, axis=1, keepdims=True)", "np.linalg.norm(rows)", "its own norm"),
    ],
    "a2_normalize": [
        ("np.sqrt(degree[source] * degree[target])", "degree[target]", "both ends"),
        ("minlength=n_nodes)", "minlength=n_nodes) - 1", "count the self-loop"),
        ("loops = np.arange(n_nodes)", "loops = np.unique(edges)", "self-loop weights"),
    ],
    "a2_propagate": [
        ("np.add.at(received, receivers, strength[:, None] * h[senders])", "received[receivers] += strength[:, None] * h[senders]", "last message"),
        ("senders, receivers, strength =", "receivers, senders, strength =", "reversed"),
        ("np.zeros(h.shape)", "np.zeros_like(h)", "integer dtype"),
        ("np.zeros(h.shape)", "np.zeros((len(h), len(h))) @ h", "dense matrix"),
    ],
    "a2_forward": [
        ('aggregate(hidden @ weights["w2"]) + weights["b2"]', 'aggregate(hidden @ weights["w2"] + weights["b2"])', "add the bias"),
        ('np.maximum(aggregate(x @ weights["w1"]) + weights["b1"], 0)', 'aggregate(x @ weights["w1"]) + weights["b1"]', "needs its ReLU"),
        ("logits.max(axis=1, keepdims=True)", "logits.max()", "own largest"),
    ],
    "a2_train": [
        ("    for _ in range(n_epochs):", "    train = np.arange(len(x))\n    for _ in range(n_epochs):", "not in train"),
        (" / len(train)", "", "number of training nodes"),
        (" * (activations > 0)", "", "ReLU mask"),
        ("x.T @ aggregate(g1)", "x.T @ g1", "finite difference"),
    ],
    "a2_collapse": [
        ("mean_node, data.weights)[0]", "data.x, data.weights).mean(axis=0)", "features first"),
        ("max_accuracy = majority_fraction", "max_accuracy = 1 / 3", "not equally common"),
    ],
    "a2_shrink": [
        ("(self_weight - 1) / (n_nodes + self_weight - 1)", "self_weight / (n_nodes + self_weight)", "c is not s"),
        ("(n_nodes + self_weight - 1)", "(n_nodes + self_weight)", "the degree"),
    ],
    "a3_diagnose": [
        ("is_same_group.mean()", "is_same_group.sum() / knn_graph.size", "number of edges"),
        ("purity = is_same_class.mean()", "purity = 100 * is_same_class.mean()", "percentages"),
    ],
    "a3_reach": [
        ("np.delete(reached, train)", "reached", "exclude the labelled"),
        ("reached = reached | (adj", "reached = (adj", "at most 3"),
        ("adjacency[reached] > 0", "adjacency[reached] == 1", "weights 0.01"),
    ],
    "a3_control": [
        ("a == d or c == b or ", "", "self-loop"),
        (" or joined[a, d] or joined[c, b]", "", "number of edges"),
        ("joined = adjacency > 0", "return adjacency[np.ix_(*[rng.permutation(len(adjacency))] * 2)]", "own degree"),
    ],
    "a3_gain": [
        ("ddof=1", "", "ddof=1"),
        (" / np.sqrt(len(differences))", "", "square root of n"),
    ],
    "a3_policy": [
        ("(chosen & chosen.T)", "chosen", "Not symmetric"),
        ("(chosen & chosen.T) | siblings", "siblings", "own group"),
        ("unit @ unit.T", "-coursework.compute_distances(x, x)", "row's norm"),
        ("(chosen & chosen.T) | siblings", "chosen | chosen.T", "both ends"),
    ],
    "a4_shuffle": [
        ("rng.permutation(labels[first_clip])[group_of_clip]", "rng.permutation(labels)", "not clips"),
        ("rng.permutation(labels[first_clip])", "rng.choice(labels, len(first_clip))", "without replacement"),
    ],
    "a4_repair": [
        ("select_columns(x[seen], labels[seen])", "select_columns(x, labels)", "its own labels"),
        ("select_columns(x[seen], labels[seen])", "np.arange(x.shape[1])", "30 columns"),
    ],
    "a4_merge": [
        (" | (groups[:, None] == groups)", "", "were separated"),
        ("connected_components(is_linked, directed=False)[1]", "is_linked.argmax(axis=1)", "transitive"),
    ],
    "a4_interval": [
        ("np.unique(groups, return_inverse=True)[1]\n    hits", "np.arange(len(groups))\n    hits", "Resample groups"),
        ("hits[drawn].sum(axis=1) / sizes[drawn].sum(axis=1)", "(hits / sizes)[drawn].mean(axis=1)", "pool the clips"),
        ("[2.5, 97.5]", "[5, 95]", "each tail"),
    ],
    "a4_report": [
        ("run_fixed_experiment(x, labels, source_ids)", "run_fixed_experiment(x, labels, groups)", "folds by source"),
        ("compute_group_interval(is_right, source_ids,", "compute_group_interval(is_right, np.arange(len(x)),", "resample the sources"),
    ],
}  # fmt: skip


def find_assignment(question, seed=0):
    assignments = load_course(build_course(seed)).assignments.values()
    return next(assignment for assignment in assignments if question in assignment.coded_points)


def run_solution(assignment, old="", new=""):
    """Return the names that the solution's graded cells define, after one replacement."""
    cells = read_solution(assignment.directory.parents[1], assignment.name).cells
    sources = [cell.source.strip() for cell in cells if cell.cell_type == "code"]
    source = "\n".join(
        s for s in sources if s not in assignment.skipped_cells and not s.startswith("grader.check")
    )
    assert not old or source.count(old) == 1
    exec(source.replace(old, new), namespace := {})
    return namespace


def mark_question(assignment, question, namespace):
    """Return the points earned, and all hints."""
    suite = load_test_suite(assignment)
    hints = {
        test.__name__: checks.run_test(test, namespace) for test in checks.load_tests(suite.sources[question])
    }
    return sum(points for name, points in suite.points[question].items() if not hints[name]), " ".join(
        hints.values()
    )


def run_all_cells(notebook):
    """Run every code cell. Return the namespace, and the captions of the panels."""
    namespace, captions = {}, []
    for cell in notebook.cells:
        if cell.cell_type == "code":
            source = re.sub(r"(?m)^coursework.panel\(", "_panel = coursework.panel(", cell.source)
            exec(source, namespace)
            captions += [namespace.pop("_panel").children[1].value] if "_panel" in namespace else []
    return namespace, captions


@pytest.fixture
def displayed_texts(monkeypatch):
    """The text of each check."""
    texts = []
    monkeypatch.setattr("IPython.display.display", lambda bundle, raw: texts.append(bundle["text/plain"]))
    monkeypatch.setattr("matplotlib.pyplot.show", lambda: None)
    return texts


def test_every_coded_question_has_two_mutations():
    questions = {q for entry in load_course(build_course(0)).assignments.values() for q in entry.coded_points}
    assert questions == {question for question, mutations in MUTATIONS.items() if len(mutations) >= 2}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("question", MUTATIONS)
def test_mistakes_lose_marks_and_get_their_hints(question):
    assignment = find_assignment(question)
    with import_coursework(assignment.directory):
        for old, new, expected_hint in MUTATIONS[question]:
            points, hints = mark_question(assignment, question, run_solution(assignment, old, new))
            assert points < assignment.coded_points[question] and expected_hint in hints, (new, hints)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "question", [q for q in MUTATIONS if q not in ("a1_missed", "a2_collapse", "a3_diagnose", "a4_report")]
)
def test_constant_earns_nothing(question):
    """The constants are the correct results of each test's first call, in a course with other seeds."""
    other, assignment, constants = find_assignment(question, 7), find_assignment(question), []
    with import_coursework(other.directory):
        namespace = run_solution(other)
        for test in checks.load_tests(load_test_suite(other).sources[question]):
            name = checks.get_answer_names(test)[0]

            def record_result(*args, function=namespace[name]):
                constants.append(function(*args))
                raise StopIteration

            checks.run_test(test, namespace | {name: record_result})
    assert constants
    with import_coursework(assignment.directory):
        suite = load_test_suite(assignment)
        scored_tests = [
            t for t in checks.load_tests(suite.sources[question]) if t.__name__ in suite.points[question]
        ]
        for constant in constants:
            answer = {name: lambda *args, constant=constant: copy.deepcopy(constant)}
            assert all(checks.run_test(test, namespace | answer) for test in scored_tests)


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
def test_seed_changes_the_expected_values(name):
    stock, seeded = (load_course(build_course(seed)).assignments[name] for seed in (0, 7))
    with import_coursework(stock.directory):
        stock_namespace = run_solution(stock)
    (question,) = {"a1_missed", "a2_collapse", "a3_diagnose", "a4_report"} & stock.coded_points.keys()
    with import_coursework(seeded.directory):
        assert mark_question(seeded, question, stock_namespace)[0] < seeded.coded_points[question]


@pytest.mark.parametrize(
    "question, wrong_values",
    [
        ("a1_missed", {"missed": [1, 2]}),
        ("a2_collapse", {"common_row": [0.2, 0.3, 0.5], "max_accuracy": 0.9}),
        ("a3_diagnose", {"purity": 0.8, "sibling_fraction": 0.7}),
        ("a4_report", {"report": {"sources": 9, "accuracy": 0.5, "low": 0.1, "high": 0.9}}),
    ],
)
def test_check_of_a_value_reports_that_it_tests_the_form_only(question, wrong_values, displayed_texts):
    with import_coursework(build_course(0) / "student") as coursework:
        coursework.Grader(wrong_values).check(question)
    assert "tests the form of your answer only" in displayed_texts[0] and "pass" not in displayed_texts[0]


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
def test_blank_handout_runs(name, displayed_texts):
    with import_coursework(build_course(0) / "student"):
        _, (caption,) = run_all_cells(read_handout(build_course(0), name))
    questions = re.findall(r"(\w+): 0 of \d visible tests pass.\nWaiting", "\n".join(displayed_texts))
    assert (
        questions == list(load_course(build_course(0)).assignments[name].coded_points)
        and "Waiting" in caption
    )


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
def test_solution_runs_and_its_demonstrations_define_no_data(name, displayed_texts, capsys):
    assignment = load_course(build_course(0)).assignments[name]
    with import_coursework(build_course(0) / "student"):
        namespace, (caption,) = run_all_cells(read_solution(build_course(0), name))
        demonstration_names = namespace.keys() - run_solution(assignment).keys()
    output = capsys.readouterr().out
    assert len(displayed_texts) == len(assignment.coded_points)
    assert all(re.search(r"(\d) of \1 visible|the form is right", text) for text in displayed_texts), (
        displayed_texts
    )
    assert "not written yet" not in output and "generated" in output and not re.search(r"\bnan\b", output)
    assert "Waiting" not in caption and "Cannot draw" not in caption
    assert ("agrees with Spektral" in output) == (name == "a2_gcn")
    assert all(namespace[key] is None or key.startswith("draw_") for key in demonstration_names)


def test_check_reports_a_call_to_the_kit(displayed_texts):
    from scipy import sparse

    from vgcnkit.graph import normalize

    def normalize_edges(edges, n_nodes):
        a = np.zeros((n_nodes, n_nodes))
        a[tuple(edges.T)] = 1
        s = sparse.coo_array(normalize(a + a.T))
        return s.row, s.col, s.data

    with import_coursework(build_course(0) / "student") as coursework:
        for _ in range(2):  # the monitoring events that the first check disables must be enabled again
            coursework.Grader({"normalize_edges": normalize_edges}).check("a2_normalize")
    assert displayed_texts == ["a2_normalize: this answer calls vgcnkit, which earns no marks."] * 2


def test_panel_shows_an_error_as_text():
    def draw_nothing(figure):
        raise ValueError("<b> is too small")

    with import_coursework(build_course(0) / "student") as coursework:
        _, caption, image = coursework.panel(draw_nothing, needs=[]).children
    assert (
        "ValueError in draw_nothing: &lt;b&gt; is too small" in caption.value
        and image.layout.display == "none"
    )

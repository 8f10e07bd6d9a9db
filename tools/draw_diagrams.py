"""Write the lessons' diagrams to notebooks/diagrams/. Each has an opaque card, so it suits any page theme."""

import html
import re
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "notebooks" / "diagrams"
WIDTH, MARGIN = 880, 20
TEXT, MUTED, EDGE = "#1f2328", "#57606a", "#a8b0b8"
BLUE, ORANGE, GREEN, RED = "#0072b2", "#c98500", "#00855f", "#d55e00"
FILLS = {
    BLUE: "#e0eff8",
    ORANGE: "#fdf0d2",
    GREEN: "#dcf3ea",
    RED: "#fde5d6",
    MUTED: "#f3f4f6",
    EDGE: "#ffffff",
}
DATA, LAYER, OUTPUT = BLUE, ORANGE, GREEN  # arrays, operations, predictions
type Point = tuple[float, float]


class Diagram:
    """An SVG document. Shapes are positioned by their centres, in pixels from the top left."""

    def __init__(self, title: str, height: int, caption: str = "") -> None:
        self.title, self.height = title, height
        self.elements: list[str] = []
        self.add_text(MARGIN, 30, title, size=16, anchor="start", bold=True)
        self.add_text(MARGIN, height - 17 - 18 * caption.count("\n"), caption, anchor="start", color=MUTED)

    def add_element(self, tag: str, content: str = "", **attributes: object) -> None:
        pairs = [
            f'{name.replace("_", "-")}="{round(value, 1) if isinstance(value, float) else value}"'
            for name, value in attributes.items()
        ]
        self.elements.append(f"<{tag} {' '.join(pairs)}>{content}</{tag}>")

    def add_text(
        self,
        x: float,
        y: float,
        text: str,
        size: int = 13,
        anchor: str = "middle",
        color: str = TEXT,
        bold: bool = False,
    ) -> None:
        """Add lines of text from the baseline `y` down. `h_{t}` writes a subscript and `D^{-1}` a "
        "superscript."""
        style = {"font_size": size, "text_anchor": anchor, "fill": color, "font_weight": 700 if bold else 400}
        for index, line in enumerate(text.splitlines()):
            content = html.escape(line, quote=False)
            # A dy shift, undone by a zero-width space, because Firefox ignores baseline-shift.
            for marker, shift in [("_", 4), (r"\^", -5)]:
                script = rf'<tspan dy="{shift}" font-size="{size - 3}">\1</tspan><tspan dy="{-shift}">&#8203;</tspan>'
                content = re.sub(marker + r"\{(.*?)\}", script, content)
            self.add_element("text", content, x=x, y=y + 18 * index, **style)

    def add_box(
        self, x: float, y: float, width: float, height: float, text: str, color: str, stroke: float = 1.3
    ) -> None:
        """Add a box whose first line of `text` is bold."""
        geometry = {"x": x - width / 2, "y": y - height / 2, "width": width, "height": height, "rx": 7}
        self.add_element("rect", "", **geometry, fill=FILLS[color], stroke=color, stroke_width=stroke)
        heading, _, details = text.partition("\n")
        baseline = y + 5 - 9 * text.count("\n")
        self.add_text(x, baseline, heading, size=14, bold=True)
        self.add_text(x, baseline + 18, details, size=12)

    def add_line(self, *points: Point, color: str = EDGE, width: float = 1.6) -> None:
        coordinates = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        self.add_element("polyline", points=coordinates, fill="none", stroke=color, stroke_width=width)

    def add_arrow(self, *points: Point, color: str = MUTED) -> None:
        previous, tip = (complex(*point) for point in points[-2:])
        direction = (tip - previous) / abs(tip - previous)
        base = tip - 8 * direction
        self.add_line(*points[:-1], (base.real, base.imag), color=color)
        corners = [tip, base + 4j * direction, base - 4j * direction]
        self.add_element(
            "polygon", points=" ".join(f"{z.real:.1f},{z.imag:.1f}" for z in corners), fill=color
        )

    def add_node(self, x: float, y: float, text: str, color: str, radius: float = 15, fill: str = "") -> None:
        self.add_element(
            "circle", cx=x, cy=y, r=radius, fill=fill or FILLS[color], stroke=color, stroke_width=1.8
        )
        self.add_text(x, y + 4, text, size=12)

    def add_row(
        self, y: float, height: float, steps: list[tuple[str, str, str]], gap: float = 20
    ) -> list[float]:
        """Add (text, colour, shape) boxes joined by arrows across the card, and return their x positions."""
        width = (WIDTH - 2 * MARGIN - gap * (len(steps) - 1)) / len(steps)
        xs = [MARGIN + width / 2 + index * (width + gap) for index in range(len(steps))]
        for x, (text, color, shape) in zip(xs, steps, strict=True):
            self.add_box(x, y, width, height, text, color)
            self.add_text(x, y + height / 2 + 19, shape, size=12, color=BLUE)
        for left, right in pairwise(xs):
            self.add_arrow((left + width / 2, y), (right - width / 2, y))
        return xs

    def to_svg(self) -> str:
        header = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{self.height}" '
            f'viewBox="0 0 {WIDTH} {self.height}" role="img" font-family="Helvetica, Arial, sans-serif">'
        )
        card = '<rect width="100%" height="100%" rx="10" fill="#fff" stroke="#d0d7de"/>'
        return "\n".join(
            [header, f"<title>{html.escape(self.title)}</title>", card, *self.elements, "</svg>\n"]
        )


STAGES = {
    "clips": ("videos, labels\nand groups", "N clips"),
    "frames": ("sample M\nfrom each clip", "N × M images"),
    "features": ("ResNet50 on\neach frame", "N × M × 2048"),
    "nodes": ("concatenate\nM vectors", "X: N × 2048M"),
    "edges": ("join nodes\nby a policy", "A: N × N"),
    "model": ("GCN on\nX and A", "N × C scores"),
    "evaluation": ("on the\ntest clips", "accuracy"),
}


def draw_pipeline(current_stage: str | None = None) -> Diagram:
    title = f"The pipeline: {current_stage}" if current_stage else "The pipeline"
    diagram = Diagram(
        title, 186, "N clips, M frames per clip, C classes. In the paper, N = 13,320, M = 3 and C = 101."
    )
    color = MUTED if current_stage else DATA
    xs = diagram.add_row(
        86, 72, [(f"{stage}\n{text}", color, shape) for stage, (text, shape) in STAGES.items()]
    )
    if current_stage:
        text = f"{current_stage}\n{STAGES[current_stage][0]}"
        diagram.add_box(xs[list(STAGES).index(current_stage)], 86, 103, 76, text, ORANGE, stroke=3.5)
    return diagram


def draw_gcn_layer() -> Diagram:
    caption = (
        "S = D^{−½} (A + I) D^{−½} is the normalised adjacency matrix; D is diagonal, with the row sums of A "
        "+ I. N nodes, d inputs, k outputs.\n"
        "Row i of H′ combines the rows of H that belong to node i and its neighbours. The same W serves every"
        " node."
    )
    diagram = Diagram("One GCN layer: H′ = σ(S H W)", 310, caption)
    for x, width, height, text, color, role in [
        (85, 64, 130, "H′\nN × k", OUTPUT, "new features,\none row per node"),
        (305, 130, 130, "S\nN × N", DATA, "aggregates over neighbours;\nfixed by the graph"),
        (490, 100, 130, "H\nN × d", DATA, "node features;\nX in the first layer"),
        (660, 64, 100, "W\nd × k", LAYER, "transforms features;\nlearned"),
    ]:
        diagram.add_box(x, 125, width, height, text, color)
        diagram.add_text(x, 212, role, color=MUTED)
    for x, symbol in [(152, "="), (204, "σ ("), (405, "×"), (584, "×"), (718, ")")]:
        diagram.add_text(x, 134, symbol, size=26)
    diagram.add_text(802, 112, "σ: ReLU, or\nsoftmax in the\nlast layer", color=MUTED)
    return diagram


def draw_resnet50() -> Diagram:
    caption = (
        "The weights come from ImageNet and stay frozen. The final 1,000-class layer is removed. Shapes are "
        "height × width × channels."
    )
    diagram = Diagram("ResNet50: one frame to 2,048 features", 330, caption)
    stages = [(3, 56, 256), (4, 28, 512), (6, 14, 1024), (3, 7, 2048)]
    steps = [("frame\nRGB", DATA, "224 × 224 × 3"), ("stem\n7 × 7 conv,\nmax pool", LAYER, "56 × 56 × 64")]
    for number, (block_count, side, channels) in enumerate(stages, 1):
        steps.append(
            (f"stage {number}\n{block_count} residual\nblocks", LAYER, f"{side} × {side} × {channels}")
        )
    diagram.add_row(86, 68, [*steps, ("average\nover the 7 × 7\npositions", OUTPUT, "2048")])
    diagram.add_text(MARGIN, 180, "One residual block: y = ReLU(x + F(x))", anchor="start", bold=True)
    diagram.add_node(50, 222, "x", DATA)
    for x, text in [
        (180, "1 × 1 conv\nfewer channels"),
        (340, "3 × 3 conv"),
        (500, "1 × 1 conv\nmore channels"),
    ]:
        diagram.add_box(x, 222, 120, 46, text, LAYER)
    diagram.add_node(620, 222, "+", MUTED)
    diagram.add_box(715, 222, 70, 34, "ReLU", LAYER)
    diagram.add_node(810, 222, "y", OUTPUT)
    for start, end in [(65, 120), (240, 280), (400, 440), (560, 605), (635, 680), (750, 795)]:
        diagram.add_arrow((start, 222), (end, 222))
    diagram.add_arrow((88, 222), (88, 264), (620, 264), (620, 237), color=BLUE)
    diagram.add_text(
        354,
        281,
        "skip connection (a 1 × 1 convolution in the first block of each stage)",
        size=12,
        color=BLUE,
    )
    return diagram


def draw_lstm() -> Diagram:
    caption = (
        "The same cell, with the same weights, reads each frame in order. The state has width 256 by default,"
        " and 2,048 in the paper preset."
    )
    diagram = Diagram("The LSTM baseline: frame features in order", 360, caption)
    for step, x in enumerate([130, 290, 450], 1):
        diagram.add_box(x, 80, 96, 46, "LSTM cell", LAYER)
        diagram.add_box(x, 156, 110, 44, f"x_{{{step}}}\n2048 features", DATA)
        diagram.add_arrow((x, 134), (x, 103))
        diagram.add_arrow((x + 48, 80), (x + 112, 80))
        diagram.add_text(x + 78, 70, f"h_{{{step}}}" + f", c_{{{step}}}" * (step < 3), color=BLUE)
    diagram.add_arrow((30, 80), (82, 80))
    diagram.add_text(52, 70, "0, 0", color=BLUE)
    diagram.add_box(622, 80, 120, 46, "dense, ReLU\n512", LAYER)
    diagram.add_arrow((682, 80), (730, 80))
    diagram.add_box(795, 80, 130, 46, "dense, softmax\nC classes", OUTPUT)
    diagram.add_text(
        MARGIN, 214, "Inside the cell, at frame t (⊙ is the element-wise product)", anchor="start", bold=True
    )
    steps = [
        ("gates, from x_{t} and h_{t−1}\nforget f, input i, output o: sigmoid\ncandidate g: tanh", LAYER, ""),
        ("cell state\nc_{t} = f ⊙ c_{t−1} + i ⊙ g", DATA, ""),
        ("hidden state\nh_{t} = o ⊙ tanh(c_{t})", DATA, ""),
    ]
    diagram.add_row(268, 72, steps, gap=40)
    return diagram


def draw_lrcn() -> Diagram:
    caption = (
        "Trained from scratch on pixels. The CNN has five blocks of 3 × 3 convolution and pooling, with 64, "
        "128, 256, 512 and 512 channels.\n"
        "Shapes are those of the full-size model. The reduced model has 32 × 32 frames, an eighth of the "
        "channels and an LSTM of width 64."
    )
    diagram = Diagram("LRCN: a 2D CNN on each frame, then an LSTM", 330, caption)
    for y, frame in [(100, 1), (160, 2), (244, 10)]:
        diagram.add_box(75, y, 100, 36, f"frame {frame}", DATA)
        diagram.add_box(235, y, 120, 36, "2D CNN", LAYER)
        diagram.add_box(420, y, 100, 36, "LSTM cell", LAYER)
        for start, end in [(125, 175), (295, 370), (470, 545)]:
            diagram.add_arrow((start, y), (end, y))
    diagram.add_arrow((420, 118), (420, 142))
    diagram.add_arrow((420, 178), (420, 194))
    diagram.add_arrow((420, 212), (420, 226))
    for x in (75, 235, 420):
        diagram.add_text(x, 207, "· · ·", bold=True)
    for x, shape in [
        (75, "112 × 112 × 3"),
        (235, "shared weights"),
        (333, "8192"),
        (420, "shared weights"),
        (507, "256"),
    ]:
        diagram.add_text(x, 70, shape, size=12, color=MUTED if shape.startswith("shared") else BLUE)
    diagram.add_box(600, 172, 110, 180, "mean\nover the\n10 frames", LAYER)
    diagram.add_arrow((655, 172), (730, 172))
    diagram.add_text(690, 162, "256", size=12, color=BLUE)
    diagram.add_box(795, 172, 130, 46, "dense, softmax\nC classes", OUTPUT)
    return diagram


def draw_c3d() -> Diagram:
    caption = (
        "Trained from scratch on pixels. Each 3 × 3 × 3 kernel spans three frames, so it can respond to "
        "motion. The first pooling keeps all frames.\n"
        "Shapes are frames × height × width × channels, at full size. The reduced model has 32 × 32 frames "
        "and an eighth of each width."
    )
    diagram = Diagram("C3D: convolutions over space and time", 220, caption)
    steps = [("clip\n16 frames", DATA, "16 × 112 × 112\n× 3")]
    blocks = [(1, 16, 56, 64), (1, 8, 28, 128), (2, 4, 14, 256), (2, 2, 7, 512), (2, 1, 4, 512)]
    for number, (count, frames, side, channels) in enumerate(blocks, 1):
        text = f"block {number}\n{count} × 3D conv,\nmax pool"
        steps.append((text, LAYER, f"{frames} × {side} × {side}\n× {channels}"))
    steps += [("dense\n2 layers,\nReLU", LAYER, "4096"), ("dense\nsoftmax", OUTPUT, "C classes")]
    diagram.add_row(86, 68, steps, gap=16)
    return diagram


def draw_splits() -> Diagram:
    caption = (
        "The clips of a group are cut from one source video, and share a person, a background and a camera. "
        "Both splits test on 8 of 20 clips."
    )
    diagram = Diagram("A leaky split and a split by groups", 372, caption)
    panels = [
        (
            20,
            "Random split by clip",
            ["0100", "1001", "0010", "0110", "1010"],
            "Every test clip has a training clip in its group:\nrecognising the scene is enough.",
            RED,
        ),
        (
            460,
            "Split by groups",
            ["0000", "1111", "0000", "0000", "1111"],
            "No test clip has a training clip in its group:\nthe model must generalise to new scenes.",
            GREEN,
        ),
    ]
    for left, title, groups, conclusion, color in panels:
        diagram.add_text(left + 200, 64, title, size=14, bold=True)
        for group, sides in enumerate(groups):
            y = 96 + 42 * group
            diagram.add_box(left + 200, y, 400, 36, "", MUTED, stroke=0.6)
            diagram.add_text(left + 42, y + 4, f"group {group + 1}")
            for clip, side in enumerate(sides):
                diagram.add_box(
                    left + 122 + 78 * clip, y, 68, 25, *[("train", BLUE), ("test", ORANGE)][int(side)]
                )
        diagram.add_text(left + 200, 304, conclusion, color=color, bold=True)
    diagram.add_line((440, 52), (440, 326), width=1)
    return diagram


def draw_message_passing() -> Diagram:
    caption = (
        "Every node does this at once, with the same weights. GCN: m_{j} = S_{ij} h_{j} W for each neighbour "
        "and for i itself, a sum, and then σ."
    )
    diagram = Diagram("Message passing, at node i", 290, caption)
    for x, title, note in [
        (225, "1. Message", "one vector per edge"),
        (450, "2. Aggregate", "independent of order"),
        (665, "3. Update", "one vector per node"),
    ]:
        diagram.add_text(x, 62, title, size=14, bold=True)
        diagram.add_text(x, 79, note, size=12, color=MUTED)
    for y, name in [(110, "a"), (155, "b"), (200, "c")]:
        diagram.add_node(60, y, f"h_{{{name}}}", DATA, radius=18)
        diagram.add_arrow((78, y), (125, y))
        diagram.add_box(225, y, 200, 34, f"m_{{{name}}} = message(h_{{i}}, h_{{{name}}})", LAYER)
        diagram.add_arrow((325, y), (385, 155 + (y - 155) / 2))
    diagram.add_text(60, 79, "neighbours", size=12, color=MUTED)
    diagram.add_box(450, 155, 130, 70, "m\nsum, mean\nor maximum", LAYER)
    diagram.add_arrow((515, 155), (585, 155))
    diagram.add_box(665, 155, 160, 46, "update(h_{i}, m)", LAYER)
    diagram.add_node(665, 224, "h_{i}", DATA, radius=18)
    diagram.add_text(692, 228, "the node's own features", size=12, anchor="start", color=MUTED)
    diagram.add_arrow((665, 206), (665, 178))
    diagram.add_arrow((745, 155), (800, 155))
    diagram.add_node(820, 155, "h′_{i}", OUTPUT, radius=20)
    return diagram


def draw_personalized_pagerank() -> Diagram:
    alpha = 0.8
    caption = (
        f"f ← α S f + (1 − α) y, with α = {alpha}. y is 1 at the labelled node and 0 elsewhere; S is the "
        f"normalised adjacency matrix.\n"
        "Each step reaches one hop further. The restart term (1 − α) y keeps the scores highest near the "
        "labelled node."
    )
    diagram = Diagram("Personalised PageRank from one labelled node", 316, caption)
    positions = np.array([(30, 10), (0, 75), (75, 62), (140, 12), (155, 88), (90, 140)], float)
    edges = [(0, 1), (0, 2), (1, 2), (2, 4), (3, 4), (4, 5)]
    adjacency = np.eye(len(positions))
    for i, j in edges:
        adjacency[i, j] = adjacency[j, i] = 1
    normalized = adjacency / np.sqrt(np.outer(adjacency.sum(1), adjacency.sum(1)))
    scores = [np.eye(len(positions))[0]]
    for _ in range(100):
        scores.append(alpha * normalized @ scores[-1] + (1 - alpha) * scores[0])
    for panel, (step, title) in enumerate(
        [(0, "start: f = y"), (1, "1 step"), (2, "2 steps"), (100, "converged")]
    ):
        points = positions + (40 + 215 * panel, 92)
        diagram.add_text(118 + 215 * panel, 64, title, size=14, bold=True)
        for i, j in edges:
            diagram.add_line(tuple(points[i]), tuple(points[j]))
        for index, ((x, y), score) in enumerate(zip(points, scores[step], strict=True)):
            fill = "#" + bytes(np.round(255 - score**0.5 * np.array([15, 96, 255])).astype(np.uint8)).hex()
            diagram.add_node(x, y, f"{score:.2f}" if score else "0", EDGE if index else TEXT, 19, fill)
    return diagram


def draw_frame_chain() -> Diagram:
    caption = (
        "One graph per clip and one label per graph: a graph-level task. The paper's task is node-level: each"
        " clip is one node."
    )
    diagram = Diagram("A clip as a chain of frames, with a readout", 286, caption)
    xs = [170, 250, 330, 410, 490]
    for y, symbol, color, label in [
        (80, "x", DATA, "frame features\nT × d"),
        (200, "h", OUTPUT, "node embeddings\nT × k"),
    ]:
        diagram.add_line((xs[0], y), (xs[-1], y), color=MUTED, width=2.2)
        diagram.add_text(MARGIN, y - 3, label, anchor="start", color=BLUE)
        for index, x in enumerate(xs, 1):
            diagram.add_node(x, y, f"{symbol}_{{{index}}}", color, radius=19)
    diagram.add_text(
        540,
        76,
        "An edge joins consecutive frames.\nThe GCN layers mix features along these edges.",
        anchor="start",
        color=MUTED,
    )
    diagram.add_box(330, 140, 360, 30, "GCN layers", LAYER)
    for x in xs:
        diagram.add_arrow((x, 99), (x, 125))
        diagram.add_arrow((x, 155), (x, 181))
    diagram.add_line((151, 226), (151, 234), (509, 234), (509, 226), color=MUTED)
    diagram.add_arrow((509, 234), (534, 234), (534, 200), (560, 200))
    diagram.add_box(622, 200, 124, 68, "readout\nmean or maximum\nover all T nodes", LAYER)
    diagram.add_arrow((684, 200), (730, 200))
    diagram.add_text(705, 190, "k", color=BLUE)
    diagram.add_box(795, 200, 130, 46, "dense, softmax\nC classes", OUTPUT)
    return diagram


def draw_active_learning() -> Diagram:
    diagram = Diagram(
        "The active-learning loop",
        226,
        "Accuracy is measured on the clips that were not selected.",
    )
    steps = [
        ("pool\nfeatures of N clips,\nfew or no labels", DATA, ""),
        ("select\nthe most useful\nunlabelled clips", LAYER, ""),
        ("label\na person names\nthe class of each", RED, ""),
        ("fit\non the labels so far,\nand predict the rest", LAYER, ""),
        ("predictions\na class for each\nof the N clips", OUTPUT, ""),
    ]
    xs = diagram.add_row(86, 72, steps, gap=36)
    diagram.add_arrow((xs[3], 122), (xs[3], 156), (xs[1], 156), (xs[1], 122), color=BLUE)
    diagram.add_text(xs[2], 175, "repeat until the label budget is spent", color=BLUE)
    return diagram


def draw_edge_policies() -> Diagram:
    caption = (
        "The same seven nodes, coloured by class. Every policy also has self-loops, because the GCN uses A + "
        "I; only the first panel draws them."
    )
    diagram = Diagram("The paper's three edge policies", 330, caption)
    angles = np.radians([112, 155, 203, 250, 312, 358, 48])  # on an ellipse, no three nodes are collinear
    positions = np.column_stack([104 + 104 * np.cos(angles), 62 + 66 * np.sin(angles)])
    distances = {(i, j): np.linalg.norm(positions[i] - positions[j]) for i, j in combinations(range(7), 2)}
    mean_distance = np.mean(list(distances.values()))
    close_pairs = [pair for pair, distance in distances.items() if distance < mean_distance]
    policies = [
        ("self-loop", [], "no edge between two nodes"),
        ("complete", list(distances), "every pair"),
        ("threshold", close_pairs, "pairs closer than the mean distance"),
    ]
    for panel, (name, edges, rule) in enumerate(policies):
        points, center = positions + (48 + 288 * panel, 108), 152 + 288 * panel
        diagram.add_text(center, 64, name, size=14, bold=True)
        diagram.add_text(center, 268, f"{rule}\n{len(edges)} of {len(distances)} pairs")
        for i, j in edges:
            diagram.add_line(tuple(points[i]), tuple(points[j]), color=MUTED, width=1.1)
        for index, (x, y) in enumerate(points):
            if not edges:
                diagram.add_element(
                    "circle", cx=x + 8, cy=y - 14, r=10, fill="none", stroke=MUTED, stroke_width=1.3
                )
            color = BLUE if index < 4 else ORANGE
            diagram.add_node(x, y, "", color, radius=10, fill=color)
    return diagram


def draw_transductive_inductive() -> Diagram:
    caption = "Blue: training clips, whose labels are learned. Orange: test clips, whose labels are hidden."
    diagram = Diagram("Transductive and inductive evaluation", 330, caption)
    positions = np.array([(30, 30), (115, 0), (60, 110), (160, 80), (265, 20), (280, 115), (360, 60)])
    training_edges = [(0, 1), (0, 2), (1, 3), (2, 3)]
    test_edges = [(1, 4), (3, 4), (3, 5), (4, 5), (4, 6), (5, 6)]
    panels = [
        (
            "Transductive",
            7,
            "All test clips are in the graph during training.\nThey can be each other's neighbours.",
        ),
        ("Inductive", 5, "Training uses only the blue nodes.\nEach test clip is attached afterwards, alone."),
    ]
    for panel, (name, node_count, explanation) in enumerate(panels):
        points, center = positions + (35 + 475 * panel, 105), 230 + 430 * panel
        diagram.add_text(center, 64, name, size=14, bold=True)
        diagram.add_text(center, 264, explanation)
        for i, j in training_edges + test_edges:
            if j < node_count:
                color = MUTED if (i, j) in training_edges else ORANGE
                diagram.add_line(tuple(points[i]), tuple(points[j]), color=color)
        for index, (x, y) in enumerate(points[:node_count]):
            diagram.add_node(x, y, *(("", BLUE) if index < 4 else ("?", ORANGE)))
    return diagram


def draw_diagrams() -> dict[str, Diagram]:
    """Return every diagram by its file name, without the suffix."""
    return {
        "pipeline": draw_pipeline(),
        **{f"pipeline-{stage}": draw_pipeline(stage) for stage in STAGES},
        "gcn-layer": draw_gcn_layer(),
        "resnet50": draw_resnet50(),
        "lstm": draw_lstm(),
        "lrcn": draw_lrcn(),
        "c3d": draw_c3d(),
        "splits": draw_splits(),
        "message-passing": draw_message_passing(),
        "personalized-pagerank": draw_personalized_pagerank(),
        "frame-chain": draw_frame_chain(),
        "active-learning": draw_active_learning(),
        "edge-policies": draw_edge_policies(),
        "transductive-inductive": draw_transductive_inductive(),
    }


if __name__ == "__main__":
    for name, diagram in draw_diagrams().items():
        (OUTPUT_DIRECTORY / f"{name}.svg").write_text(diagram.to_svg(), encoding="utf-8", newline="\n")

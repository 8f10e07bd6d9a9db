import runpy
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parents[2]


def test_committed_diagrams_are_valid_xml_and_match_their_script():
    diagrams = runpy.run_path(str(ROOT / "tools" / "draw_diagrams.py"))["draw_diagrams"]()
    paths = (ROOT / "notebooks" / "diagrams").glob("*.svg")
    committed = {path.stem: path.read_text(encoding="utf-8") for path in paths}
    expected = {name: diagram.to_svg() for name, diagram in diagrams.items()}
    assert committed == expected, "run tools/draw_diagrams.py"
    for name, svg in committed.items():
        assert ElementTree.fromstring(svg).find("{*}title").text == diagrams[name].title

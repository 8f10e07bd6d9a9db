from pathlib import Path

import pytest
import toys

import vgcnkit as vk
from vgcnkit._runs.course_dataset import CHOICE_FILE


@pytest.fixture(autouse=True)
def course_directory(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks/00_start_here.ipynb").touch()
    monkeypatch.chdir(tmp_path / "notebooks")
    monkeypatch.delenv("VGCNKIT_DATASET", raising=False)
    toys.write_image_dataset("mine")
    return tmp_path


def test_lessons_follow_the_choice_and_a_parameter_overrides_it(course_directory, monkeypatch, capsys):
    assert vk.get_course_dataset() == "demo"
    vk.set_course_dataset("mine")
    assert (course_directory / CHOICE_FILE).exists()
    monkeypatch.chdir(course_directory)
    assert len(vk.load_course_dataset("")) == 12
    assert "chosen in lesson 00.\nmine: 12 clips" in capsys.readouterr().out
    assert len(vk.load_course_dataset(toys.write_image_dataset("other", per_class=2))) == 4
    assert capsys.readouterr().out.startswith("other: 4 clips")


def test_environment_variable_disables_reading_and_writing(monkeypatch):
    vk.set_course_dataset("mine")
    monkeypatch.setenv("VGCNKIT_DATASET", "demo")
    assert vk.get_course_dataset() == "demo"
    vk.set_course_dataset(toys.write_image_dataset("other"))
    monkeypatch.delenv("VGCNKIT_DATASET")
    assert Path(vk.get_course_dataset()).name == "mine"


def test_invalid_choice_keeps_the_previous_one():
    vk.set_course_dataset("mine")
    with pytest.raises(vk.KitError, match="nowhere"):
        vk.set_course_dataset("nowhere")
    assert Path(vk.get_course_dataset()).name == "mine"


def test_moved_data_or_damaged_file_is_an_error_that_names_the_remedy(course_directory):
    vk.set_course_dataset("mine")
    Path("mine").rename("moved")
    with pytest.raises(vk.KitError, match="chosen in lesson 00"):
        vk.load_course_dataset()
    (course_directory / CHOICE_FILE).write_text("[")
    with pytest.raises(vk.KitError, match="is damaged"):
        vk.load_course_dataset()

import tomllib

import pytest

NET = """from torch import nn
class Digits(nn.Module):
    def __init__(self, width=3): ...
def get_test_loader(batch=4): ...
"""


def declared(project):
    return tomllib.loads((project.folder / "pyproject.toml").read_text("utf-8-sig"))["tool"]["mutweb"][
        "models"
    ]


def test_the_draft_names_the_projects_functions_and_is_added_once(sample):
    project = sample("classifier").write("pyproject.toml", b"\xef\xbb\xbf[project]\r\nname = 'a'")
    assert "net:load" in project.mutweb("init", "--dry-run").stdout
    assert b"mutweb" not in (project.folder / "pyproject.toml").read_bytes()
    assert project.mutweb("init").returncode == 0
    assert "already declares net" in project.mutweb("init").stderr
    functions = {name: f"net:{name}" for name in ("load", "train", "train_data")} | {"data": "net:test_data"}
    assert declared(project) == {"net": {"task": "classification", **functions, "paths": ["net.py"]}}


def test_a_class_and_a_weights_file_stand_in_for_a_loader(sample):
    project = sample().write("src/shop/net.py", NET + "loss = nn.MSELoss()\n").write("w/best.safetensors", "")
    project.mutweb("init")
    assert declared(project)["digits"] == {
        "task": "regression",
        "load": "shop.net:Digits",
        "data": "shop.net:get_test_loader",
        "weights": "w/best.safetensors",
        "paths": ["src/shop/net.py", "w/best.safetensors"],
    }


def test_a_builder_gets_the_weights_and_one_epochs_function_is_no_train(sample):
    more = "def build_model(): Digits()\ndef train(model, data, optimiser): ...\ndef train_data(): ...\n"
    (project := sample().write("net.py", NET + more).write("model.pt", "")).mutweb("init")
    assert declared(project)["digits"].keys() == {"task", "load", "data", "weights", "paths"}


@pytest.mark.parametrize("source", [NET, "def broken(:"])
def test_an_incomplete_draft_says_what_to_write_and_changes_nothing(sample, source):
    done = (project := sample().write("net.py", source)).mutweb("init")
    assert '# load = "module:function"' in done.stdout and "Write `data`" in done.stderr
    assert not (project.folder / "pyproject.toml").exists()

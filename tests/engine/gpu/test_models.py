"""A model's analyses give on the GPU what they give on the CPU."""

import pytest
import torch
from torch import nn

from mutweb_runner.models import loading, measuring
from mutweb_runner.models.data import Inputs
from tests.engine.models import zoo

ANALYSES = ["model", "training", "relations", "differential", "data"]


def verdicts(found):
    assert [each.error for each in found.mutants if each.error] == []
    kept = (each for each in found.mutants if each.correct >= 0.9 * found.correct)
    return {(each.operator, each.change): each.rows for each in kept}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("make", zoo.QUICK + zoo.PARTLY_PLAIN)
def test_the_same_mutants_are_killed_by_the_same_rows(make):
    model, data = zoo.built(make)
    plan = zoo.plan()
    loading.set_up(plan)
    on_cpu = zoo.measured(model, data)
    subject = loading.where_it_runs(loading.subject_of(model, plan), lambda: data.blocks[0])
    on_gpu = measuring.measure(subject, data, plan)
    assert verdicts(on_gpu) == verdicts(on_cpu)
    assert on_gpu.device == ("cpu" if make in (zoo.recurrent, zoo.leaves_torch) else "cuda")


ON_THE_GPU = """import net, torch
def load(): return net.load().cuda()
def test_data(): return tuple(each.cuda() for each in net.test_data().tensors)
def train_data(): return tuple(each.cuda() for each in net.train_data())
def train(inputs, targets, seed):
    return net.train(inputs.cpu(), targets.cpu(), seed).cuda()
"""
ONLY_ON_THE_CPU = """import net, torch
from net import test_data, train, train_data
class Shifted(torch.nn.Module):
    def forward(self, inputs): return inputs + torch.zeros(3)
def load(): return torch.nn.Sequential(Shifted(), net.load())
"""


@pytest.mark.parametrize("code", ["from net import *", ON_THE_GPU, ONLY_ON_THE_CPU], ids=range(3))
def test_every_analysis_ends_as_it_does_without_a_gpu(sample, code):
    project = sample("classifier")
    declared = (project.folder / "pyproject.toml").read_text().replace('"net:', '"own:') + "trainings = 5\n"
    project.write("pyproject.toml", declared)

    def statuses(own, **variables):
        project.environment |= variables
        found = project.write("own.py", own).run(analyses=ANALYSES, jobs=2).report.findings
        return {(each.operator, each.id): each.status for each in found}

    with_gpu = statuses(code)
    without = statuses(code.replace(".cuda()", ""), CUDA_VISIBLE_DEVICES="")
    [compared] = [key for key in with_gpu if key[0] == "back-end-gpu"]
    assert with_gpu[compared] == ("skipped" if code == ONLY_ON_THE_CPU else "held")
    assert with_gpu | {compared: "skipped"} == without
    assert "error" not in without.values()


class Hungry(nn.Linear):
    def forward(self, inputs):
        self.calls = 1
        torch.empty(2**50, device=inputs.device if inputs.is_cuda else "meta")
        return super().forward(inputs)


def test_trying_the_gpu_changes_no_model_and_lack_of_memory_moves_none():
    subject = loading.subject_of(Hungry(2, 2), zoo.plan())
    subject = loading.where_it_runs(subject, lambda: Inputs.of(torch.ones(9, 2)))
    assert (subject.device.type, hasattr(subject.model, "calls")) == ("cuda", False)

"""Small models, each with something that could mislead a shortcut."""

from collections import namedtuple

import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence

from mutweb_contract.model_messages import ModelPlan
from mutweb_runner.models import measuring
from mutweb_runner.models.data import Data
from mutweb_runner.models.subject import Subject, tensor_in

Output = namedtuple("Output", "hidden logits")


class Net(nn.Module):
    def __init__(self, forward, **parts):
        super().__init__()
        self.function = forward
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, *args, **kwargs):
        return self.function(self, *args, **kwargs)


def pictures():
    return torch.randn(60, 3, 10, 10)


def rows():
    return torch.randn(60, 8)


def tokens():
    return torch.randint(20, (60, 12))


def linears(*names):
    return {name: nn.Linear(8, 8) for name in names} | {"head": nn.Linear(8, 4)}


def normed(width):
    layer = nn.BatchNorm2d(width)
    for values in (layer.weight, layer.bias, layer.running_mean, layer.running_var):
        values.data.uniform_(0.5, 1.5)
    return layer


def pooling():
    def forward(m, x):
        x = F.avg_pool2d(m.b(F.max_pool2d(F.relu(m.a(x)), 2)).tanh(), 2, 1)
        return m.head(x.view(len(x), -1))

    return Net(
        forward, a=nn.Conv2d(3, 6, 3), b=nn.Conv2d(6, 8, 3, padding=1), head=nn.Linear(72, 4)
    ), pictures()


def residual_in_place():
    def forward(m, x):
        x = m.act(m.n(m.a(x)))
        y = m.o(m.depthwise(m.b(x).relu_()))
        y += x
        return m.head(F.adaptive_avg_pool2d(m.act(y), 2).flatten(1))

    convolutions = {
        "a": nn.Conv2d(3, 8, 3, bias=False),
        "b": nn.Conv2d(8, 8, 3, padding=1, padding_mode="reflect"),
    }
    others = {"n": normed(8), "o": normed(8), "depthwise": nn.Conv2d(8, 8, 1, groups=8)}
    return Net(
        forward, **convolutions, **others, act=nn.ReLU(inplace=True), head=nn.Linear(32, 4)
    ), pictures()


def called_twice():
    return Net(lambda m, x: m.head(F.relu(m.a(F.relu(m.a(x)))) + x), **linears("a")), rows()


def tied():
    model = Net(
        lambda m, x: m.head(m.a(m.embed(x).mean(1)).tanh()), embed=nn.Embedding(20, 8), **linears("a")
    )
    model.head = nn.Linear(8, 20)
    model.head.weight = model.embed.weight
    return model, tokens()


def tied_by_transposing():
    return Net(lambda m, x: m.head(F.linear(m.a(x).relu(), m.a.weight.t())), **linears("a")), rows()


def writes_its_input_and_a_slice():
    def forward(m, x):
        y = m.a(x.mul_(2))
        y[:, :2] = m.b(y)[:, :2]
        return m.head(y)

    return Net(forward, **linears("a", "b")), rows()


def adds_to_an_activation():
    def forward(m, x):
        z = F.relu(y := m.a(x))
        z += m.b(x)
        return m.head(z + y)

    return Net(forward, **linears("a", "b")), rows()


def attention():
    def forward(m, ids, mask):
        x = m.norm(m.embed(ids))
        x = m.block(x + m.attend(x, x, x, key_padding_mask=mask)[0])
        return Output(x, m.head(x[:, 0]))

    parts = {"attend": nn.MultiheadAttention(8, 2, batch_first=True), "norm": nn.LayerNorm(8)}
    parts["block"] = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    given = {"ids": tokens(), "mask": torch.arange(12).expand(60, -1) > 8}
    return Net(forward, embed=nn.Embedding(20, 8), **parts, **linears()), given


def one_dimensional():
    def forward(m, x):
        return {"logits": m.head(m.b(m.n(m.a(x)).relu()).amax(2))}

    parts = {"a": nn.Conv1d(3, 6, 3), "n": nn.GroupNorm(2, 6), "b": nn.ConvTranspose1d(6, 8, 2)}
    return Net(forward, **parts, **linears()), torch.randn(60, 3, 9)


def recurrent():
    def forward(m, x, lengths):
        packed = pack_padded_sequence(m.embed(x), lengths, batch_first=True, enforce_sorted=False)
        return m.head(m.lstm(packed)[1][0][-1])

    model = Net(forward, embed=nn.Embedding(20, 8), lstm=nn.LSTM(8, 8), **linears())
    return model, (tokens(), torch.randint(2, 13, (60,)))


def writes_through_a_view():
    def forward(m, x):
        y = m.a(x)
        y.view(-1, 2, 4).relu_()
        return m.head(m.b(y))

    return Net(forward, **linears("a", "b")), rows()


def leaves_torch():
    return Net(lambda m, x: m.head(m.b(torch.from_numpy(m.a(x).numpy() * 2))), **linears("a", "b")), rows()


def branches_on_values():
    def forward(m, x):
        return m.head(torch.stack([m.b(row) if row[0] > 0 else row for row in m.a(x)]))

    return Net(forward, **linears("a", "b")), rows()[:30]


def selects_rows():
    def forward(m, x):
        y = m.a(x)
        chosen = y[:, 0] > 0
        y[chosen] = m.b(y[chosen])
        return m.head(y)

    return Net(forward, **linears("a", "b")), rows()


def scripted():
    return torch.jit.trace(nn.Sequential(nn.Linear(8, 8), nn.ReLU(), nn.Linear(8, 4)), rows()), rows()


def half_precision():
    return nn.Sequential(nn.Linear(8, 8), nn.ReLU(), nn.Linear(8, 4)).bfloat16(), rows().bfloat16()


#: Every mutant of these takes the shortcut.
QUICK = [pooling, residual_in_place, called_twice, tied, tied_by_transposing, writes_its_input_and_a_slice]
QUICK += [one_dimensional, adds_to_an_activation]
PARTLY_PLAIN = [attention, recurrent, writes_through_a_view, leaves_torch, branches_on_values, selects_rows]
PARTLY_PLAIN += [scripted, half_precision]


def built(make, seed=0):
    """With the model's own answers as labels, but for every tenth."""
    torch.manual_seed(seed)
    model, inputs = make()
    first = (
        next(iter(inputs.values()))
        if isinstance(inputs, dict)
        else inputs[0]
        if isinstance(inputs, tuple)
        else inputs
    )
    data = Data.of((inputs, [0] * len(first)), "data")
    with torch.no_grad():
        scores = tensor_in(data.blocks[0].take(torch.arange(len(first))).given_to(model.eval()))
        # Centred, so that some inputs lie near a boundary.
        if (bias := [*model.modules()][-1].state_dict().get("bias")) is not None and len(
            bias
        ) == scores.shape[1]:
            bias -= scores.mean(0)
            scores = tensor_in(data.blocks[0].take(torch.arange(len(first))).given_to(model))
    data.targets = [0 if row % 10 == 0 else label for row, label in enumerate(scores.argmax(1).tolist())]
    return model, data


def plan(count=60, **fields):
    return ModelPlan("net:load", "net:data", None, None, 0, count, **fields)


def measured(model, data, **fields):
    asked = plan(**fields)
    data = data if isinstance(data, Data) else Data.of(data, "net:data")
    return measuring.measure(Subject(model, asked.task == "classification"), data, asked)

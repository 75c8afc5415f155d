"""Faults in a training program. Names are resolved through imports, so only torch's own are touched."""

from collections.abc import Callable, Iterator

import libcst as cst

from mutweb_engine.operators.base import Generate, Operator
from mutweb_engine.site import Site
from mutweb_engine.source import Edit
from mutweb_engine.syntax import last_name, targets_of

_ADVICE = (
    "Add test inputs, and harder ones, until a model that is trained this way scores clearly differently."
)

_ACTIVATIONS = {
    **dict.fromkeys(["ReLU", "ReLU6", "LeakyReLU", "ELU", "SELU", "GELU", "SiLU", "Mish", "Tanh"], "Sigmoid"),
    **dict.fromkeys(
        ["relu", "relu6", "leaky_relu", "elu", "selu", "gelu", "silu", "mish", "tanh"], "sigmoid"
    ),
    "Sigmoid": "ReLU",
    "sigmoid": "relu",
}
_KEEP_SHAPE = ("Dropout", "BatchNorm", "LayerNorm", "GroupNorm", "InstanceNorm", "RMSNorm", "AlphaDropout")
#: Each takes the same arguments as the one that it replaces.
_LOSSES = {
    "CrossEntropyLoss": "MultiMarginLoss",
    "NLLLoss": "MultiMarginLoss",
    "MSELoss": "L1Loss",
    "cross_entropy": "multi_margin_loss",
    "nll_loss": "multi_margin_loss",
    "mse_loss": "l1_loss",
    **dict.fromkeys(["L1Loss", "SmoothL1Loss", "HuberLoss", "BCELoss", "BCEWithLogitsLoss"], "MSELoss"),
    **dict.fromkeys(["l1_loss", "smooth_l1_loss", "huber_loss", "binary_cross_entropy"], "mse_loss"),
    "binary_cross_entropy_with_logits": "mse_loss",
}
_OPTIMISERS = {
    "SGD": "Adam",
    **dict.fromkeys(["Adam", "AdamW", "Adamax", "Adagrad", "Adadelta", "RMSprop", "NAdam", "RAdam"], "SGD"),
}
_RATES = {"lr", "learning_rate", "learning_rate_init", "base_lr", "max_lr"}
_EPOCHS = {
    "epochs",
    "n_epochs",
    "num_epochs",
    "max_epochs",
    "num_train_epochs",
    "max_iter",
    "steps",
    "num_steps",
    "n_steps",
}

_TorchCall = tuple[cst.Call, str, str]


def _operator(name: str, explanation: str) -> Callable[[Generate], Operator]:
    return lambda generate: Operator(name, "training", explanation, _ADVICE, generate, 1.0)


def _torch_call(site: Site) -> _TorchCall | None:
    """A call of something of torch's, with the module and the name that it has there."""
    if isinstance(site.node, cst.Call):
        module, _, name = site.tree.names.resolve(site.node.func).rpartition(".")
        if module.partition(".")[0] == "torch" and "(" not in module + name:
            return site.node, module, name
    return None


def _sibling(site: Site, call: cst.Call, module: str, name: str) -> str:
    """Another name from the same module, spelled so that it needs no new import."""
    if isinstance(call.func, cst.Attribute):
        return f"{site.code(call.func.value)}.{name}"
    return f'__import__("torch"){module.removeprefix("torch")}.{name}'


def _calling(site: Site, found: _TorchCall, name: str, positional: int, *keywords: str) -> Iterator[Edit]:
    """The same call of another function, with only these arguments. There is no telling what `*` holds."""
    call, module, _ = found
    if not any(each.star for each in call.args):
        kept = [site.code(each.value) for each in _positional(call)[:positional]]
        kept += [
            f"{each.keyword.value}={site.code(each.value)}"
            for each in call.args
            if each.keyword and each.keyword.value in keywords
        ]
        yield site.replace(call, f"{_sibling(site, call, module, name)}({', '.join(kept)})")


def _positional(call: cst.Call) -> list[cst.Arg]:
    return [each for each in call.args if not each.keyword and not each.star]


def _argument(site: Site, call: cst.Call, position: int, keyword: str) -> str | None:
    named = [each for each in call.args if each.keyword and each.keyword.value == keyword]
    return next((site.code(each.value) for each in named or _positional(call)[position:]), None)


@_operator("remove-layer", "Trains without a layer that keeps its input's shape, such as dropout or a norm.")
def remove_layer(site: Site) -> Iterator[Edit]:
    if not (found := _torch_call(site)):
        return
    call, module, name = found
    widths = _argument(site, call, 0, "in_features"), _argument(site, call, 1, "out_features")
    if module == "torch.nn" and (
        name.startswith(_KEEP_SHAPE) or (name == "Linear" and widths[0] == widths[1] is not None)
    ):
        yield site.replace(call, f"{_sibling(site, call, module, 'Identity')}()")
    elif name.startswith("dropout") and (given := _argument(site, call, 0, "input")):
        yield site.replace(call, given if given.isidentifier() else f"({given})")


@_operator("add-layer", "Trains with one more linear layer after a linear layer.")
def add_layer(site: Site) -> Iterator[Edit]:
    found = _torch_call(site)
    if (
        found
        and found[1:] == ("torch.nn", "Linear")
        and (width := _argument(site, found[0], 1, "out_features"))
    ):
        call, module, _ = found
        extra = f"{site.code(call.func)}({width}, {width})"
        yield site.replace(call, f"{_sibling(site, call, module, 'Sequential')}({site.text()}, {extra})")


@_operator(
    "change-activation", "Trains with a sigmoid for another activation function, or ReLU for a sigmoid."
)
def change_activation(site: Site) -> Iterator[Edit]:
    if (found := _torch_call(site)) and found[2] in _ACTIVATIONS:
        yield from _calling(site, found, _ACTIVATIONS[found[2]], int(found[2].islower()), "input")
    elif isinstance(node := site.node, cst.Call) and isinstance(node.func, cst.Attribute) and not node.args:
        is_torch = "torch" in site.tree.names.packages
        if is_torch and last_name(node) in ("relu", "tanh", "sigmoid"):
            yield site.replace(node.func.attr, _ACTIVATIONS[last_name(node)])


@_operator("change-initialisation", "Starts a layer's weights at zero, or at one where they were zero.")
def change_initialisation(site: Site) -> Iterator[Edit]:
    if not (found := _torch_call(site)):
        return
    call, module, name = found
    if module == "torch.nn.init" and name.endswith("_"):
        is_zero = name == "zeros_" or (
            name == "constant_" and _argument(site, call, 1, "val") in ("0", "0.0")
        )
        yield from _calling(site, found, "ones_" if is_zero else "zeros_", 1, "tensor")
    elif module == "torch.nn" and name in ("Linear", "Conv1d", "Conv2d", "Conv3d", "Embedding"):
        yield site.replace(call, f"{site.text()}.apply(lambda layer: layer.weight.data.zero_())")


@_operator("change-loss", "Trains with another loss function.")
def change_loss(site: Site) -> Iterator[Edit]:
    if (found := _torch_call(site)) and found[2] in _LOSSES:
        yield from _calling(
            site, found, _LOSSES[found[2]], 2 * found[2].islower(), "input", "target", "reduction"
        )


@_operator(
    "change-optimiser", "Trains with plain SGD for another optimiser, or Adam for SGD, at the same rate."
)
def change_optimiser(site: Site) -> Iterator[Edit]:
    if (found := _torch_call(site)) and found[1] == "torch.optim" and found[2] in _OPTIMISERS:
        yield from _calling(site, found, _OPTIMISERS[found[2]], 2, "params", "lr", "weight_decay")


def _is_value_of(site: Site, names: set[str]) -> bool:
    """Given as a keyword argument, a default, an entry or an assignment, under one of these names."""
    parent = site.parent_node
    if isinstance(parent, cst.Arg):
        call = site.parent and site.parent.parent_node
        is_option = parent.keyword and parent.keyword.value == "default" and isinstance(call, cst.Call)
        labels = [each.value for each in getattr(call, "args", ())] if is_option else [parent.keyword]
        return parent.value is site.node and any(_spelled(each) in names for each in labels)
    if isinstance(parent, cst.DictElement):
        return parent.value is site.node and _spelled(parent.key) in names
    if isinstance(parent, cst.Param):
        return parent.default is site.node and parent.name.value.lower() in names
    is_value = isinstance(parent, cst.Assign | cst.AnnAssign) and parent.value is site.node
    return (
        is_value
        and parent is not None
        and any(last_name(each).lower() in names for each in targets_of(parent))
    )


def _spelled(label: cst.CSTNode | None) -> str:
    text = label.raw_value if isinstance(label, cst.SimpleString) else last_name(label) if label else ""
    return text.lower().lstrip("-").replace("-", "_")


def _call_around(site: Site) -> Site | None:
    return site.parent.parent if site.parent and isinstance(site.parent_node, cst.Arg) else None


@_operator("change-learning-rate", "Trains with a tenth of the learning rate.")
def change_learning_rate(site: Site) -> Iterator[Edit]:
    around = _call_around(site)
    found = around and _torch_call(around)
    optimiser = found[0] if found and found[1] == "torch.optim" else None
    is_second = optimiser is not None and site.parent_node in _positional(optimiser)[1:2]
    if isinstance(site.node, cst.Float | cst.Integer):
        if is_second or _is_value_of(site, _RATES):
            yield site.replace(site.node, f"{site.node.evaluated_value / 10:.6g}")
    elif (
        optimiser
        and isinstance(site.node, cst.Attribute | cst.Subscript)
        and (is_second or _is_value_of(site, _RATES))
    ):
        # From a configuration, where no number of its own is to be found.
        yield site.replace(site.node, f"{site.text()} / 10")


@_operator("change-epochs", "Trains for half as many epochs or steps.")
def change_epochs(site: Site) -> Iterator[Edit]:
    around = _call_around(site)
    counter = around.node if around and last_name(around.node) in ("range", "trange") else None
    loop = next(site.statements()).node
    is_end = (
        isinstance(counter, cst.Call)
        and len(given := _positional(counter)) < 3
        and site.parent_node in given[-1:]
    )
    is_count = is_end and isinstance(loop, cst.For) and _learns(site, loop)
    if isinstance(site.node, cst.Integer):
        if site.node.evaluated_value > 1 and (is_count or _is_value_of(site, _EPOCHS)):
            yield site.replace(site.node, str(site.node.evaluated_value // 2))
    elif (
        is_count
        and isinstance(site.node, cst.Attribute | cst.Subscript)
        and any(name in site.text().lower() for name in _EPOCHS)
    ):
        yield site.replace(site.node, f"{site.text()} // 2")


def _learns(site: Site, loop: cst.For) -> bool:
    return "epoch" in last_name(loop.target).lower() or ".backward(" in site.tree.text(
        site.tree.span(loop.body)
    )


def _dropped_call(site: Site, method: str) -> Iterator[Edit]:
    call = site.node.value if isinstance(site.node, cst.Expr) else None
    if isinstance(call, cst.Call) and isinstance(call.func, cst.Attribute) and last_name(call) == method:
        yield site.replace(site.node, "pass")


@_operator("drop-zero-grad", "Lets gradients pile up from step to step.")
def drop_zero_grad(site: Site) -> Iterator[Edit]:
    yield from _dropped_call(site, "zero_grad")


@_operator("drop-eval", "Leaves the model in training mode.")
def drop_eval(site: Site) -> Iterator[Edit]:
    yield from _dropped_call(site, "eval")
    if isinstance(site.node, cst.Expr) and site.text().endswith(".train(False)"):
        yield site.replace(site.node, "pass")
    elif isinstance(call := site.node, cst.Call) and isinstance(call.func, cst.Attribute):
        is_chained = last_name(call) == "eval" and not (call.args or isinstance(site.parent_node, cst.Expr))
        yield from [site.replace(call, site.code(call.func.value))] if is_chained else ()


@_operator("drop-no-grad", "Records gradients where the program turns them off.")
def drop_no_grad(site: Site) -> Iterator[Edit]:
    if (found := _torch_call(site)) and found[2] in ("no_grad", "inference_mode"):
        yield site.replace(found[0], f"{_sibling(site, found[0], found[1], 'enable_grad')}()")


PROGRAM_OPERATORS = [
    *(add_layer, remove_layer, change_activation, change_initialisation, change_loss, change_optimiser),
    *(change_learning_rate, change_epochs, drop_zero_grad, drop_eval, drop_no_grad),
]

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


def _operator(name: str, explanation: str) -> Callable[[Generate], Operator]:
    return lambda generate: Operator(name, "training", explanation, _ADVICE, generate, 1.0)


def _torch_call(site: Site) -> tuple[cst.Call, str, str] | None:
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


def _with_arguments(site: Site, call: cst.Call, function: str, arguments: list[cst.Arg]) -> Edit:
    spelled = [
        (f"{each.keyword.value}=" if each.keyword else "") + site.code(each.value) for each in arguments
    ]
    return site.replace(call, f"{function}({', '.join(spelled)})")


def _positional(call: cst.Call) -> list[cst.Arg]:
    return [each for each in call.args if not each.keyword and not each.star]


def _square_width(site: Site, call: cst.Call, name: str) -> str | None:
    given = [site.code(each.value) for each in _positional(call)]
    return given[0] if name == "Linear" and len(given) > 1 and given[0] == given[1] else None


@_operator("remove-layer", "Trains without a layer that keeps its input's shape, such as dropout or a norm.")
def remove_layer(site: Site) -> Iterator[Edit]:
    if (found := _torch_call(site)) and found[1] == "torch.nn":
        call, module, name = found
        if name.startswith(_KEEP_SHAPE) or _square_width(site, call, name):
            yield site.replace(call, f"{_sibling(site, call, module, 'Identity')}()")


@_operator("add-layer", "Trains with one more linear layer after a linear layer.")
def add_layer(site: Site) -> Iterator[Edit]:
    if (
        (found := _torch_call(site))
        and found[1:] == ("torch.nn", "Linear")
        and len(_positional(found[0])) > 1
    ):
        call, module, _ = found
        width = site.code(_positional(call)[1].value)
        extra = f"{site.code(call.func)}({width}, {width})"
        yield site.replace(call, f"{_sibling(site, call, module, 'Sequential')}({site.text()}, {extra})")


@_operator(
    "change-activation", "Trains with a sigmoid for another activation function, or ReLU for a sigmoid."
)
def change_activation(site: Site) -> Iterator[Edit]:
    if (found := _torch_call(site)) and found[2] in _ACTIVATIONS:
        call, module, name = found
        kept = _positional(call)[:1] if name.islower() else []
        yield _with_arguments(site, call, _sibling(site, call, module, _ACTIVATIONS[name]), kept)
    elif isinstance(node := site.node, cst.Call) and isinstance(node.func, cst.Attribute) and not node.args:
        is_torch = "torch" in site.tree.names.packages
        if is_torch and last_name(node) in ("relu", "tanh", "sigmoid"):
            yield site.replace(node.func.attr, _ACTIVATIONS[last_name(node)])


@_operator("change-initialisation", "Starts a layer's weights at zero, or at one where they were zero.")
def change_initialisation(site: Site) -> Iterator[Edit]:
    if not (found := _torch_call(site)):
        return
    call, module, name = found
    if module == "torch.nn.init" and name.endswith("_") and (given := _positional(call)):
        is_zero = name == "zeros_" or (name == "constant_" and site.code(call.args[-1].value) in ("0", "0.0"))
        yield _with_arguments(
            site, call, _sibling(site, call, module, "ones_" if is_zero else "zeros_"), given[:1]
        )
    elif module == "torch.nn" and name in ("Linear", "Conv1d", "Conv2d", "Conv3d", "Embedding"):
        yield site.replace(call, f"{site.text()}.apply(lambda layer: layer.weight.data.zero_())")


@_operator("change-loss", "Trains with another loss function.")
def change_loss(site: Site) -> Iterator[Edit]:
    if (found := _torch_call(site)) and found[2] in _LOSSES:
        call, module, name = found
        kept = _positional(call)[:2] if name.islower() else []
        kept += [
            each
            for each in call.args
            if each.keyword and each.keyword.value in ("input", "target", "reduction")
        ]
        yield _with_arguments(site, call, _sibling(site, call, module, _LOSSES[name]), kept)


@_operator(
    "change-optimiser", "Trains with plain SGD for another optimiser, or Adam for SGD, at the same rate."
)
def change_optimiser(site: Site) -> Iterator[Edit]:
    if (found := _torch_call(site)) and found[1] == "torch.optim" and found[2] in _OPTIMISERS:
        call, module, name = found
        shared = [
            each
            for each in call.args
            if each.keyword and each.keyword.value in ("params", "lr", "weight_decay")
        ]
        yield _with_arguments(
            site, call, _sibling(site, call, module, _OPTIMISERS[name]), _positional(call)[:2] + shared
        )


def _is_value_of(site: Site, names: set[str]) -> bool:
    """Given as a keyword argument, a default or an assignment, under one of these names."""
    parent = site.parent_node
    if isinstance(parent, cst.Arg):
        return parent.value is site.node and bool(parent.keyword and parent.keyword.value.lower() in names)
    if isinstance(parent, cst.Param):
        return parent.default is site.node and parent.name.value.lower() in names
    is_value = isinstance(parent, cst.Assign | cst.AnnAssign) and parent.value is site.node
    return (
        is_value
        and parent is not None
        and any(last_name(each).lower() in names for each in targets_of(parent))
    )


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
    loop = around.parent_node if around and last_name(around.node) == "range" else None
    is_count = isinstance(loop, cst.For) and _learns(site, loop) and len(getattr(loop.iter, "args", ())) == 1
    if isinstance(site.node, cst.Integer):
        if site.node.evaluated_value > 1 and (is_count or _is_value_of(site, _EPOCHS)):
            yield site.replace(site.node, str(site.node.evaluated_value // 2))
    elif is_count and isinstance(site.node, cst.Attribute | cst.Subscript):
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


@_operator("drop-no-grad", "Records gradients where the program turns them off.")
def drop_no_grad(site: Site) -> Iterator[Edit]:
    if (found := _torch_call(site)) and found[2] in ("no_grad", "inference_mode"):
        yield site.replace(found[0], f"{_sibling(site, found[0], found[1], 'enable_grad')}()")


PROGRAM_OPERATORS = [
    *(add_layer, remove_layer, change_activation, change_initialisation, change_loss, change_optimiser),
    *(change_learning_rate, change_epochs, drop_zero_grad, drop_eval, drop_no_grad),
]

"""Steps that change an input's arrays and tensors: their values, their axes, and what is asked of them."""

import ast
import re
from random import Random

from mutweb_contract.probe_messages import Script
from mutweb_engine.suggestions.hints import assigned_by, last_name
from mutweb_engine.suggestions.parents import Parent
from mutweb_engine.suggestions.scripts import MOST_STATEMENTS, Parsed

_BY_SHAPE = re.compile(r"(torch|np|numpy)(?:\.random)?\.(zeros|ones|empty|rand|randn|random)")
_BY_ITEMS = re.compile(r"(torch|np|numpy)\.(tensor|Tensor|as_tensor|array|asarray|arange|linspace|eye)")
_LENGTHS = (1, 2, 3, 4)


def makers(script: Parsed) -> list[ast.Call]:
    """Its calls that make an array or a tensor."""
    callees = ((call, script.text(call.func)) for call in script.calls)
    return [call for call, callee in callees if _BY_SHAPE.fullmatch(callee) or _BY_ITEMS.fullmatch(callee)]


class Tensors:
    def __init__(self, chance: Random) -> None:
        self._chance = chance

    def other_cells(self, parent: Parent) -> Script:
        """Equal cells hide a wrong index or axis, and positive ones a lost sign."""
        script, (call, library, lengths) = parent.parsed, self._shaped(parent.parsed)
        maker = f"{library}{'' if library == 'torch' else '.random'}.{self._chance.choice(['rand', 'randn'])}"
        return script.replacing(call, f"{maker}({', '.join([*lengths, *_options(script, call, library)])})")

    def other_axes(self, parent: Parent) -> Script:
        """One more or less, as of a batch, or one of another length, since equal ones hide a mix-up."""
        script, chance, (call, library, lengths) = parent.parsed, self._chance, self._shaped(parent.parsed)
        at, length = chance.choice([0, chance.randrange(len(lengths))]), str(chance.choice(_LENGTHS))
        lengths[at : at + 1] = chance.choice([[], [length], [length, lengths[at]]])
        is_spread = library == "torch" or last_name(call) in ("rand", "randn")
        shape = lengths if is_spread else [f"({', '.join(lengths)},)"]
        return script.calling(call, [*shape, *_options(script, call, library)])

    def batched(self, parent: Parent) -> Script:
        """All of them, or one, with one more axis in front."""
        script, chance = parent.parsed, self._chance
        calls = [each for each in makers(script) if not any(map(_BY_ITEMS.search, script.arguments(each)))]
        chosen = calls if chance.random() < 0.4 else [chance.choice(calls)]
        return script.replacing_each({each: f"{script.text(each)}[None]" for each in chosen})

    def other_type(self, parent: Parent) -> Script:
        script, call = parent.parsed, self._chance.choice(makers(parent.parsed))
        library = script.text(call).partition(".")[0]
        if library != "torch":
            return script.replacing(
                call, f"{script.text(call)}.astype({self._chance.choice(['int', 'float'])})"
            )
        option = self._chance.choice(["dtype=torch.float64", "dtype=torch.int64", "requires_grad=True"])
        kept = [each for each in script.arguments(call) if each.partition("=")[0] != option.partition("=")[0]]
        return script.calling(call, [*kept, option])

    def backward(self, parent: Parent) -> Script:
        """Gradients show what results do not, such as a lost `detach`."""
        script = parent.parsed
        last, texts = script.statements[-1], list(script.texts)
        if "import torch" not in script.script.imports or "backward" in script.script.body:
            raise LookupError
        made = makers(script)
        for at, statement in enumerate(script.statements):
            for name, value in assigned_by(statement):
                if value in made and self._chance.random() < 0.7:
                    texts[at] = f"{name} = {script.text(value)}.requires_grad_()"
        if isinstance(last, ast.Expr):
            return script.of(
                [*texts[:-1], ast.unparse(ast.parse(f"({texts[-1]}).square().sum().backward()"))]
            )
        return script.of([*texts, f"{assigned_by(last)[0][0]}.square().sum().backward()"])

    def in_evaluation(self, parent: Parent) -> Script:
        """A module then draws no dropout, and uses its running statistics."""
        script = parent.parsed
        made = ((at, *pair) for at, each in enumerate(script.statements) for pair in assigned_by(each))
        at, name = self._chance.choice(
            [
                (at, name)
                for at, name, value in made
                if type(value) is ast.Call and last_name(value).istitle() | (name in parent.classes)
            ]
        )
        if f"{name}.eval()" in script.texts or len(script.texts) >= MOST_STATEMENTS:
            raise LookupError
        return script.of([*script.texts[: at + 1], f"{name}.eval()", *script.texts[at + 1 :]])

    def _shaped(self, script: Parsed) -> tuple[ast.Call, str, list[str]]:
        """A call that is given a shape, its library, and the sources of the lengths."""
        call = self._chance.choice(
            [each for each in script.calls if _BY_SHAPE.fullmatch(script.text(each.func))]
        )
        given = [*call.args, *(each.value for each in call.keywords if each.arg in ("size", "shape"))]
        lengths = [script.text(each) for each in getattr(given[0], "elts", given)]
        return call, script.text(call).partition(".")[0], lengths


def _options(script: Parsed, call: ast.Call, library: str) -> list[str]:
    return [script.text(each) for each in call.keywords if library == "torch" and each.arg != "size"]

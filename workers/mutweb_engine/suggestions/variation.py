"""Makes new inputs from those at hand: another value, one more argument, one more call."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate
from random import Random

from mutweb_contract.probe_messages import MONKEYPATCH, Script
from mutweb_engine.suggestions import clocks
from mutweb_engine.suggestions.arguments import Arguments
from mutweb_engine.suggestions.checkout import Checkout
from mutweb_engine.suggestions.definitions import Definitions
from mutweb_engine.suggestions.django_steps import DjangoSteps
from mutweb_engine.suggestions.hints import Function, Hints, Parameter, last_name, signature_of
from mutweb_engine.suggestions.inventing import Inventor
from mutweb_engine.suggestions.literals import Literals
from mutweb_engine.suggestions.parents import Parent
from mutweb_engine.suggestions.scripts import MOST_STATEMENTS, Parsed, parsed, value_of
from mutweb_engine.suggestions.seeds import Recording
from mutweb_engine.suggestions.splicing import Splicing
from mutweb_engine.suggestions.surroundings import PYTEST, Surroundings
from mutweb_engine.suggestions.target import Target
from mutweb_engine.suggestions.tensors import Tensors, makers
from mutweb_engine.suggestions.usage import Usage
from mutweb_engine.suggestions.values import Values

#: The input has nothing of the kind that a step changes.
_NOT_APPLICABLE = (LookupError, TypeError, ValueError, OverflowError, SyntaxError)

#: As `Target.near_words` spells them.
_ASKS_FOR_THE_CLASS = {"class__", "cls", "type"}
_READS_A_FILE = {"open", "read_text", "read_bytes", "isfile", "is_file", "exists"}
_NAMES_NO_NUMBER = re.compile(r"(?i)(^|_|is|pos|neg)(nan|inf|infinity|finite)($|_)")
_TIME_FIELDS = ("hour", "minute", "second", "microsecond")


class Variation:
    def __init__(
        self,
        chance: Random,
        target: Target,
        hints: Hints,
        recording: Recording,
        checkout: Checkout,
        seeds: Sequence[Parsed],
        others: Sequence[Parsed],
    ) -> None:
        """The `seeds` reach the mutant, and the `others` are from other tests."""
        self._chance, self._target, self._hints = chance, target, hints
        seen = [value for seed in seeds for _, value in seed.literals if not isinstance(value, bool)]
        own, callees = [*target.constants, *target.telling_texts()], target.callees_constants()
        # Another test may show how such a constant is used in a whole input.
        marks = [each for each in [*own, *callees] if isinstance(each, str) and len(each) > 2]
        texts = (value for other in others for _, value in other.literals if isinstance(value, str))
        models = [text for text in texts if any(mark in text for mark in marks)]
        self._literals = literals = Literals(
            chance, own, [*target.near_constants, *callees], seen, target.file_constants(), models
        )
        self._arguments = Arguments(chance, hints, literals, recording, target)
        self._calls: dict[str, list[tuple[Parsed, ast.Call]]] = defaultdict(list)
        for seed in [*seeds, *others]:
            self._arguments.learn(seed)
            for call in seed.calls:
                self._calls[last_name(call.func)].append((seed, call))
        values = Values(chance, target, literals)
        self.influence = values.influence
        self._usage = usage = Usage(chance, target, hints, literals, self._arguments, self._calls)
        self.inventor = Inventor(chance, target, hints, literals, self._arguments, usage, [*seeds, *others])
        splicing = Splicing(chance, [*seeds, *others])
        self._definitions = Definitions(chance, target, literals, splicing, [*seeds, *others])
        self._fitting = [
            name
            for name, each in hints.classes.items()
            if name[0] != "_"
            and (name in target.checked_types or each.methods.keys() & target.asked_of_others)
        ]
        around = Surroundings(chance, target, hints, literals, checkout)
        self.variables = around.variables
        #: What its steps may bring in, and would take an input's whole time to load.
        self.imports = {PYTEST} if around.variables or hints.imports_time else set()
        self._time_fields = [each for each in _TIME_FIELDS if each in target.near_words]
        tensors, has_arrays = Tensors(chance), any(map(makers, [*seeds, *others]))
        has_tensors = has_arrays and any("import torch" in each.script.imports for each in [*seeds, *others])
        steps: dict[Callable[[Parent], Script | None], float] = {
            values.other: 10,
            values.aimed: 3,
            values.planted: 1.5,
            values.resized: 1,
            values.indexing: 2 * bool(target.places),
            values.not_finite: 2 * any(map(_NAMES_NO_NUMBER.search, target.near_words)),
            values.twin: 1,
            values.emptied: 1,
            values.other_everywhere: 0.7,
            values.of_another_type: 1,
            values.other_items: 0.5,
            values.many_items: 0.5,
            values.other_operands: 1,
            usage.one_more_call: 3,
            self._other_argument: 1.5,
            self._one_more_keyword: 3,
            self._one_more_argument: 0.7,
            self._one_argument_less: 1,
            self._borrowed_argument: 1.5,
            self._other_member: 1.5,
            self._other_class: 0.7,
            self._subclass: 1.5 * bool(target.near_words & _ASKS_FOR_THE_CLASS),
            self._fitting_object: 1.5 * bool(self._fitting),
            self._other_function: 1.5,
            self._other_statements: 0.7,
            self._by_keyword: 0.4,
            self._finer_time: 2 * bool(self._time_fields),
            around.copied_file: 3 * around.can_copy_for(seeds),
            around.new_file: 1.5 * bool(target.near_words & _READS_A_FILE),
            around.one_more_variable: 3 * bool(around.variables),
            tensors.other_cells: 4 * has_arrays,
            tensors.other_axes: 6 * has_arrays,
            tensors.batched: 2 * has_arrays,
            tensors.other_type: 2 * has_arrays,
            tensors.backward: 2 * has_tensors,
            tensors.in_evaluation: 1.5 * has_tensors,
            splicing.other_expression: 2,
            splicing.one_more_statement: 1,
        }
        if recording.django_test_file:
            django = DjangoSteps(chance, target, hints, literals, self._arguments)
            steps |= {
                django.one_more_setting: 4 * bool(django.settings),
                django.one_more_field: 4,
                django.one_more_parameter: 4 * bool(django.parameters),
                django.other_method: 1,
            }
        self._steps, self._weights = list(steps), list(accumulate(steps.values()))

    def of(self, parent: Parent) -> Script | None:
        """Now and then by two steps, since the first alone may lose the way to the mutant."""
        script = self._step(parent)
        if script and self._chance.random() < 0.15 and (between := parsed(script)):
            return self._step(Parent(between, met=parent.met)) or script
        return script

    def from_signature(self) -> Script | None:
        try:
            return self.inventor.call()
        except _NOT_APPLICABLE:
            return None

    def _step(self, parent: Parent) -> Script | None:
        self._arguments.imports.clear()
        [step] = self._chance.choices(self._steps, cum_weights=self._weights)
        # The harm is done, and what is missing is a call that shows it.
        if parent.is_infected and parent.classes and self._chance.random() < 0.25:
            step = self._usage.one_more_call
        elif parent.parsed.definitions and self._chance.random() < 0.25:
            step = self._definitions.other
        elif parent.stops_a_clock and self._chance.random() < 0.15:
            step = self._later
        try:
            return step(parent)
        except _NOT_APPLICABLE:
            return None

    def _later(self, parent: Parent) -> Script:
        return clocks.moved_on(parent.parsed, self._chance, self._literals)

    def _other_argument(self, parent: Parent) -> Script:
        """One that its parameter is given elsewhere, or that equals another argument."""
        parsed, chance = parent.parsed, self._chance
        call = chance.choice(parsed.calls)
        parameters = chance.choice(self._hints.of_callee(last_name(call.func))).parameters
        named = {each.name: each for each in parameters}
        pairs = [*zip(parameters, call.args, strict=False)]
        pairs += [
            (named.get(each.arg, Parameter(each.arg)), each.value) for each in call.keywords if each.arg
        ]
        parameter, node = chance.choice(pairs)
        twin = parsed.text(
            chance.choice(parsed.literals)[0] if chance.random() < 0.5 else chance.choice(pairs)[1]
        )
        is_alike = type(value_of(twin)) is type(value_of(parsed.text(node)))
        text = twin if is_alike and chance.random() < 0.6 else self._arguments.of(parameter)
        return parsed.replacing(node, text, self._arguments.imports)

    def _borrowed_argument(self, parent: Parent) -> Script:
        """One that another test gives the same function."""
        parsed, chance = parent.parsed, self._chance
        call = chance.choice(parsed.calls)
        seed, other = chance.choice(self._calls[last_name(call.func)])
        given, at = parsed.arguments(call), chance.randrange(len(other.args) + len(other.keywords))
        text = seed.arguments(other)[at]
        if at < len(other.args):
            return parsed.replacing(call.args[at], text, seed.script.imports)
        kept = [each for each in given if each.partition("=")[0] != text.partition("=")[0]]
        return parsed.calling(call, [*kept, text], seed.script.imports)

    def _one_more_keyword(self, parent: Parent) -> Script:
        script, target = parent.parsed, self._target
        options = [(call, each) for call in script.calls for each in self._unused_keywords(call)]
        weights = [
            1 + 3 * (each.name in target.near_words) + 8 * (each.name in target.words) for _, each in options
        ]
        [(call, parameter)] = self._chance.choices(options, weights)
        value, given = self._arguments.of(parameter), script.arguments(call)
        old, new = getattr(parameter.default, "value", None), value_of(value)
        if old and isinstance(old, str) and isinstance(new, str) and self._chance.random() < 0.5:
            # With another separator, say, the other arguments must use that one.
            texts = map(value_of, given)
            given = [
                repr(text.replace(old, new)) if isinstance(text, str) else each
                for each, text in zip(given, texts, strict=True)
            ]
        return script.calling(call, [*given, f"{parameter.name}={value}"], self._arguments.imports)

    def _unused_keywords(self, call: ast.Call) -> list[Parameter]:
        name, target, offered = last_name(call.func), self._target, []
        for signature in self._hints.of_callee(name)[:3]:
            offered += [each for each in signature.parameters[len(call.args) :] if each.default]
            if signature.is_open:
                keys = [each for each in target.constants if isinstance(each, str) and each.isidentifier()]
                offered += [each for each in target.parameters if each.default]
                offered += map(Parameter, [*self._hints.keywords.get(name, ()), *keys])
        given = {keyword.arg for keyword in call.keywords}
        return [each for each in offered if each.name not in given and not each.name.startswith("_")]

    def _by_keyword(self, parent: Parent) -> Script:
        """A wrapper sees such an argument in another place."""
        parsed = parent.parsed
        call = self._chance.choice(parsed.calls)
        own = [each for each in parsed.definitions if each.name == last_name(call)]
        signatures = [
            signature_of(each, "." in parsed.text(call.func)) for each in own if isinstance(each, Function)
        ]
        signature = self._chance.choice(signatures or self._hints.of_callee(last_name(call)))
        given, at = parsed.arguments(call), len(call.args) - 1
        given[at] = f"{signature.parameters[at].name}={parsed.text(call.args[at])}"
        return parsed.calling(call, given)

    def _finer_time(self, parent: Parent) -> Script:
        """Tests tend to use whole days or hours. It gets a field that the mutant's function reads."""
        parsed, field = parent.parsed, self._chance.choice(self._time_fields)
        call = self._chance.choice([each for each in parsed.calls if last_name(each) in ("datetime", "time")])
        value = 500_000 if field == "microsecond" else self._chance.choice([1, 12, 23])
        return parsed.calling(call, [*parsed.arguments(call), f"{field}={value}"])

    def _one_more_argument(self, parent: Parent) -> Script:
        call = self._chance.choice(parent.parsed.calls)
        if any(not each.rest for each in self._hints.of_callee(last_name(call.func))):
            raise LookupError
        given, at = parent.parsed.arguments(call), len(call.args)
        given.insert(at, self._chance.choice([*given[:at], repr(self._literals.any())]))
        return parent.parsed.calling(call, given)

    def _one_argument_less(self, parent: Parent) -> Script:
        call = self._chance.choice(parent.parsed.calls)
        given = parent.parsed.arguments(call)
        del given[self._chance.randrange(max(len(call.args) - 1, 0), len(given))]
        return parent.parsed.calling(call, given)

    def _other_member(self, parent: Parent) -> Script:
        """Of an enum. Flags add up."""
        attributes = (each for each in parent.parsed.nodes if isinstance(each, ast.Attribute))
        node = self._chance.choice(
            [each for each in attributes if last_name(each.value) in self._hints.classes]
        )
        if not (member := self._arguments.member_of(name := last_name(node.value))):
            raise LookupError
        is_flag = any(base.endswith(("Flag", "IntEnum")) for base in self._hints.classes[name].bases)
        text = f"{parent.parsed.text(node)} | {member}" if is_flag and self._chance.random() < 0.5 else member
        return parent.parsed.replacing(node, text, self._arguments.imports)

    def _other_class(self, parent: Parent) -> Script:
        """One with the same base."""
        classes, call = self._hints.classes, self._chance.choice(parent.parsed.calls)
        family = self._hints.lineage(last_name(call.func))[-1]
        name = self._chance.choice(self._hints.heirs(next(key for key in classes if classes[key] is family)))
        named = self._arguments.named(classes[name].path, name)
        return parent.parsed.replacing(call.func, named, self._arguments.imports)

    def _fitting_object(self, parent: Parent) -> Script:
        """An argument of a class that the mutant's function asks for, or that has what its lines use."""
        call = self._chance.choice(parent.parsed.calls)
        node = self._chance.choice([*call.args, *(each.value for each in call.keywords)])
        if not (made := self._arguments.instance_of(self._chance.choice(self._fitting))):
            raise LookupError
        return parent.parsed.replacing(node, made, self._arguments.imports)

    def _subclass(self, parent: Parent) -> Script:
        """An empty one shows whether the code keeps the class that it was given."""
        nodes = (each for each in parent.parsed.nodes if isinstance(each, ast.Name | ast.Attribute))
        node = self._chance.choice([each for each in nodes if last_name(each) in self._hints.classes])
        if (name := f"Custom{last_name(node)}") in parent.parsed.script.body:
            raise LookupError
        changed = parent.parsed.replacing(node, name)
        return Script(changed.imports, f"class {name}({parent.parsed.text(node)}):\n    pass\n{changed.body}")

    def _other_function(self, parent: Parent) -> Script:
        """One of the same class or file that takes the same things, or one that leads to the mutant."""
        call, hints = self._chance.choice(parent.parsed.calls), self._hints
        name = last_name(call.func)
        home = self._chance.choice([each[:2] for each in hints.places if each[2] == name])

        def taken(function: str) -> list[str]:
            return [each.name for each in hints.signatures[function][0].parameters[: len(call.args)]]

        kin = [each for each in hints.places if each[:2] == home and taken(each[2]) == taken(name)]
        kin += [each for each in self._target.entries if each[1] == home[1]]
        path, owner, other = self._chance.choice([each for each in kin if each[2][0] != "_"])
        if owner and isinstance(call.func, ast.Attribute):
            return parent.parsed.replacing(call.func, f"{parent.parsed.text(call.func.value)}.{other}")
        return parent.parsed.replacing(call.func, self._arguments.named(path, other), self._arguments.imports)

    def _other_statements(self, parent: Parent) -> Script | None:
        """One less, or one done again."""
        texts = list(parent.parsed.texts)
        at = self._chance.randrange(len(texts))
        if self._chance.random() < 0.5 or texts[at] == MONKEYPATCH:
            del texts[at]
        else:
            texts.insert(self._chance.randint(at + 1, len(texts)), texts[at])
        return parent.parsed.of(texts) if 0 < len(texts) <= MOST_STATEMENTS else None

"""A target that is one function per objective."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from moaac.errors import InputError
from moaac.target import Call, FunctionTarget, Target, outcome_of


class Functions(Target):
    """Each is `(config, instance, seed) -> number`. A call runs those of its own objectives."""

    def __init__(self, functions: Mapping[str, Callable[..., Any]]) -> None:
        if not (isinstance(functions, Mapping) and functions and all(map(callable, functions.values()))):
            raise InputError(
                f'Give a function for each objective, as in {{"error": f}}, not {functions!r:.100}.'
            )
        self._targets = {name: FunctionTarget(function) for name, function in functions.items()}
        self.name = "+".join(sorted(map(str, functions)))

    def identity(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "functions": {name: self._targets[name].name for name in sorted(self._targets)},
        }

    def run(self, call: Call) -> Any:
        values: tuple[float, ...] = ()
        for name in call.objectives:
            outcome = outcome_of(self._targets[name].run(call), [name])
            if outcome.values is None:
                return outcome
            values += outcome.values
        return replace(outcome, values=values)

    def describe_call(self, call: Call) -> str:
        return ", ".join(self._targets[name].describe_call(call) for name in call.objectives)

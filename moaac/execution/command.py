"""A program as a target. No shell is involved, so users' text stays text."""

import copy
import json
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from moaac.errors import InputError, match_name, unknown
from moaac.execution.processes import ending
from moaac.execution.program import Finished, run_program
from moaac.execution.protocols import PROTOCOLS, Report, as_text, instance_text, limit_text
from moaac.space import Space
from moaac.target import Call, Outcome, Target, outcome_of

QUANTITIES = ("time", "cpu_time", "memory")
_OWN_PLACEHOLDERS = ("instance", "seed", "timeout", "memory_limit", "params")
_NAME = r"(?=[\w.:@-]*[^\W\d])[\w.:@-]+"
_PLACEHOLDER = re.compile(rf"\{{\{{({_NAME})\}}\}}|(?<!\$)\{{({_NAME})\}}")  # {{escaped}} or {name}
_INTERPRETER = re.compile(r"(python|pypy|ruby|perl|java|julia|node|Rscript|bash|sh)[\d.]*")
_ON_OFF = {"true": 0, "on": 0, "false": 1, "off": 1}  # positions in `flags`
_REPORTED_TIME = ("runtime", "time")
_MESSAGE_OUTPUT = 1000


class Command(Target):
    """A program to run for each trial, such as `Command(["./solver", "{instance}", "{params}"])`.

    Args:
        argv: the program and its arguments, as a list or as one text to split. They may hold `{instance}`,
            `{seed}`, `{timeout}`, `{memory_limit}` and single parameters such as `{alpha}`. The other
            parameters go in place of `{params}`, or else at the end.
        protocol: "json" takes the objectives from the last line of output that is a JSON object.
            "smac2", "aclib", "smac3" and "irace" call and read the wrappers of those tools.
        cwd: the folder to run in; by default, the current one.
        measure: objectives that moaac measures: any of "time", "cpu_time" (seconds) and "memory" (peak
            megabytes), or a dict from objectives' names to those.
        par: in a time objective, a timeout counts as this many times the limit.
        success: the exit codes of a good run.
        style: how a parameter is written, such as "-{name}={value}". A blank separates arguments.
        flags: how an on/off parameter is written, such as ("-{name}", "-no-{name}").
        switches: for single parameters, the text before the value, as in irace's parameter files.
        negated: objectives that the program prints negated, as wrappers do with those to maximise.
        bound: pass an irace runner the timeout after the instance, as irace does with `boundMax`.
    """

    def __init__(
        self,
        argv: str | os.PathLike[str] | Sequence[Any],
        protocol: str = "json",
        cwd: str | os.PathLike[str] | None = None,
        *,
        measure: Mapping[str, str] | Iterable[str] = (),
        par: float = 10,
        success: int | Iterable[int] = (0,),
        style: str | None = None,
        flags: Sequence[str] | None = None,
        switches: Mapping[str, str] | None = None,
        negated: Iterable[str] = (),
        bound: bool = False,
    ) -> None:
        self.argv = _arguments(argv)
        self.protocol = match_name("protocol", protocol, PROTOCOLS)
        self.cwd = str(Path(cwd or ".").expanduser().absolute())
        if not isinstance(measure, Mapping):
            measure = {name: name for name in _listed(measure)}
        self.measure = {name: match_name("measure", what, QUANTITIES) for name, what in measure.items()}
        self.success = sorted(_listed(success))
        self.style = PROTOCOLS[self.protocol].style if style is None else style
        self.flags = None if flags is None else _listed(flags)
        self.switches, self.negated, self.bound = dict(switches or {}), sorted(_listed(negated)), bound
        if isinstance(par, bool) or not isinstance(par, int | float) or not 1 <= par <= 1e9:
            raise InputError(f"par must be a number from 1 to a billion, not {par!r}.")
        self.par = float(par)
        if not self.success or not all(isinstance(code, int) for code in self.success):
            raise InputError(f"success must list exit codes, such as [10, 20], not {success!r}.")
        if "{value}" not in self.style:
            raise InputError(f"style must hold {{value}}, as '-{{name}}={{value}}' does, not {style!r}.")
        if self.flags is not None and len(self.flags) != 2:
            raise InputError(f"flags must be a pair such as ('-{{name}}', '-no-{{name}}'), not {flags!r}.")
        self.name = _name(self.argv)

    def identity(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "cwd"}  # folders get moved

    def for_space(self, space: Space) -> Command:
        command = copy.copy(self)
        command.switches = space.switches | self.switches
        return command

    def check(self, space: Space, objectives: Sequence[str]) -> None:
        """Refuse what would fail, or silently mean something else, in every trial."""
        self._program(self.argv[0])
        for before, argument in zip(["", *self.argv], self.argv, strict=False):
            for name in _placeholders(argument):
                if name not in space.index and name not in _OWN_PLACEHOLDERS:
                    error = unknown("placeholder", name, [*_OWN_PLACEHOLDERS, *space.names])
                    raise InputError(f"{error} To pass the braces on, write {{{{{name}}}}}.")
                if name == "params" and argument != "{params}":
                    raise InputError(f"{{params}} must be an argument of its own, not part of {argument!r}.")
                if name in space.conditions and argument == f"{{{name}}}" and before.startswith("-"):
                    raise InputError(
                        f"{before} would be left without a value when {name!r} is inactive. "
                        f"Leave both out, and give switches={{{name!r}: '{before} '}}."
                    )
        for name in self.switches.keys() - space.index.keys():
            raise unknown("parameter in switches:", name, space.names)
        for name in self.negated:
            if name not in objectives:
                raise unknown("objective in negated:", name, objectives)

    def arguments(self, call: Call) -> list[str]:
        """The command line of a trial. An argument that names an inactive parameter is left out."""
        values = {name: as_text(value) for name, value in call.config.items()}
        values |= {"instance": instance_text(call), "seed": str(call.seed)}
        values |= {"timeout": limit_text(call.timeout), "memory_limit": limit_text(call.memory_limit)}
        placed = {name for argument in self.argv for name in _placeholders(argument)}
        params = PROTOCOLS[self.protocol].leading(call) + [values["timeout"]] * self.bound
        for name, value in call.config.items():
            if name not in placed or name in _OWN_PLACEHOLDERS:
                params += self._parameter(name, value)
        arguments = []
        for argument in self.argv if "params" in placed else [*self.argv, "{params}"]:
            if argument == "{params}":
                arguments += params
            elif all(name in values for name in _placeholders(argument)):
                arguments.append(_PLACEHOLDER.sub(lambda at: values.get(at[2], at[0][1:-1]), argument))
        return arguments

    def describe_call(self, call: Call) -> str:
        line = shlex.join(self.arguments(call))
        return line if self.cwd == os.getcwd() else f"cd {shlex.quote(self.cwd)} && {line}"

    def run(self, call: Call) -> Outcome:
        return self.run_with_output(call)[0]

    def run_with_output(self, call: Call) -> tuple[Outcome, str]:
        """A trial's outcome, and the end of what the program printed."""
        protocol = PROTOCOLS[self.protocol]
        program, *arguments = self.arguments(call)
        timeout = call.timeout
        if timeout is not None and (protocol.has_cutoff or self.bound):
            timeout = 1.1 * timeout + 1.0  # the wrapper needs time of its own to start and to report
        weigh = any(self.measure.get(name) == "memory" for name in call.objectives)
        argv = [self._program(program), *arguments]
        try:
            finished = run_program(argv, self.cwd, protocol.result_line, timeout, call.memory_limit, weigh)
        except OSError as error:
            return Outcome("failed", message=f"Cannot start {program}: {error.strerror}."), ""
        outcome = self._judge(call, finished, protocol.read(finished.lines))
        if outcome.status == "failed" and finished.output:
            message = f"{outcome.message} The output ended:\n{finished.output[-_MESSAGE_OUTPUT:]}"
            outcome = replace(outcome, message=message)
        return replace(outcome, seconds=finished.seconds), finished.output

    def _program(self, program: str) -> str:
        if not os.path.isdir(self.cwd):
            raise InputError(f"The command's folder {self.cwd} does not exist.")
        if any(_placeholders(program)):
            return program
        local = os.path.join(self.cwd, program)
        found = shutil.which(local if os.sep in program else program) or shutil.which(local)
        if found:
            return os.path.abspath(found)
        if os.path.isfile(local):
            raise InputError(f"{local} is not executable. Use chmod +x, or put its interpreter first.")
        raise InputError(f"Cannot find the program {program!r} in {self.cwd} or on the PATH.")

    def _parameter(self, name: str, value: Any) -> list[str]:
        text = as_text(value)
        if name in self.switches:
            # irace joins the two and lets a shell split them; its runners rely on that.
            return _split(self.switches[name] + text)
        style = self.style
        if self.flags is not None and text.casefold() in _ON_OFF:
            style = self.flags[_ON_OFF[text.casefold()]]
        return [part.replace("{name}", name).replace("{value}", text) for part in style.split()]

    def _judge(self, call: Call, finished: Finished, report: Report | None) -> Outcome:
        protocol = PROTOCOLS[self.protocol]
        if finished.exceeded == "memory_limit":
            return Outcome("failed", message=f"The memory limit of {call.memory_limit:g} MB was passed.")
        if finished.exceeded == "timeout":
            return self._timed_out(call, finished, None)
        if finished.code not in self.success and not (protocol.has_status and report):
            return Outcome("failed", message=f"The program {ending(finished.code)}.")
        if report is None:
            if protocol.has_status or not self.measure.keys() >= set(call.objectives):
                return Outcome("failed", message=_no_result(call, self.protocol))
            report = Report({})
        if report.status == "TIMEOUT" or (report.status == "SUCCESS" and _overran(report, call.timeout)):
            return self._timed_out(call, finished, report if protocol.has_cutoff else None)
        if report.status != "SUCCESS":
            message = f"The wrapper reported {report.status}."
            return Outcome("failed", message=message, abort=report.status == "ABORT")
        return self._outcome(call, finished, report)

    def _timed_out(self, call: Call, finished: Finished, report: Report | None) -> Outcome:
        if call.timeout is None:
            return Outcome("timeout", message="The wrapper reported TIMEOUT.")
        penalty = self.par * call.timeout
        penalised = replace(finished, seconds=penalty, cpu_seconds=penalty)
        values = self._outcome(
            call, penalised, Report(report.costs if report else [], runtime=penalty)
        ).values
        return Outcome("timeout", values, message=f"The timeout of {call.timeout:g} s was passed.")

    def _outcome(self, call: Call, finished: Finished, report: Report) -> Outcome:
        """Each objective's value: as moaac measured it, or else as the program reported it."""
        wanted = [name for name in call.objectives if name not in self.measure]
        if isinstance(report.costs, dict):
            values = dict(report.costs)
        else:
            # A SMAC2 wrapper always prints one quality, even if only its run time means anything.
            all_costs = len(report.costs) == len(wanted) > PROTOCOLS[self.protocol].has_cutoff
            timed = [] if all_costs or self.protocol == "json" else [n for n in wanted if n in _REPORTED_TIME]
            costed = [name for name in wanted if name not in timed]
            if costed and len(costed) != len(report.costs):
                message = f"The result has {len(report.costs)} costs for the objectives {', '.join(costed)}."
                return Outcome("failed", message=message)
            values = dict(zip(costed, report.costs, strict=False))
            values |= dict.fromkeys(timed, finished.seconds if report.runtime is None else report.runtime)
        measured = {"time": finished.seconds, "cpu_time": finished.cpu_seconds, "memory": finished.megabytes}
        values |= {name: measured[what] for name, what in self.measure.items()}
        outcome = outcome_of(values, call.objectives)
        if outcome.values is None:
            return outcome
        signed = zip(call.objectives, outcome.values, strict=True)
        return Outcome("ok", tuple(-value if name in self.negated else value for name, value in signed))


def _overran(report: Report, timeout: float | None) -> bool:
    runtime = outcome_of(report.runtime, ["runtime"]).values
    return timeout is not None and runtime is not None and runtime[0] > timeout


def _placeholders(argument: str) -> Iterator[str]:
    return (name for _, name in _PLACEHOLDER.findall(argument) if name)


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | int) else list(given)


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"Cannot split {text!r} into arguments: {error}.") from None


def _arguments(argv: Any) -> list[str]:
    if isinstance(argv, str):
        argv = _split(argv)
    elif isinstance(argv, os.PathLike):
        argv = [argv]
    kinds = (str, os.PathLike, int, float)
    if not isinstance(argv, Sequence) or not argv or not all(isinstance(each, kinds) for each in argv):
        raise InputError(f"A command is a list such as ['./solver', '{{instance}}'], not {argv!r}.")
    return [str(each) for each in argv]


def _name(argv: Sequence[str]) -> str:
    """The program's name, or that of the script that an interpreter is given."""
    scripts = [each for each in argv[1:] if re.fullmatch(r"[\w./][\w./-]*", each)]
    return Path(scripts[0] if scripts and _INTERPRETER.fullmatch(Path(argv[0]).name) else argv[0]).name


def _no_result(call: Call, protocol: str) -> str:
    if protocol != "json":
        return f"There is no result line such as `{PROTOCOLS[protocol].example}`."
    example = json.dumps(dict.fromkeys(call.objectives, 0.25), ensure_ascii=False)
    return f"There is no result line such as `{example}`: strict JSON, on one line of standard output."

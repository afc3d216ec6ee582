"""The one parser of conditions and forbidden clauses: PCS's spelling, R's as in irace, and Python's.

There is no separate tokeniser, since `del-grow` may be a name and `+` a value: what a word is depends
on the parameters and on its place.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from moaac.errors import InputError, unknown
from moaac.space.comparisons import as_number, inactive, one_of, with_parameter, with_value
from moaac.space.expressions import FOLDS, UNARY, Apply, Expression, Name, Number, joined
from moaac.space.parameters import Categorical, Ordinal, Parameter, plain

MAX_NESTING = 30
MAX_NAME = 500

QUOTED = r""""[^"]*"|'[^']*'"""
_END = r"(?![^\s(){}\[\],=!<>&|\"'])"
_WORD = re.compile(r"[^\s(){},=!<>&|\"'`]+")
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?L?(?![\w.])", re.ASCII)
_TEXT = re.compile(QUOTED)
_BACKTICKED = re.compile(r"`[^`]+`")
_BLANKS = re.compile(r"\s*")
_OR, _AND = re.compile(rf"\|\|?|or{_END}"), re.compile(rf"&&?|and{_END}")
_NOT = re.compile(rf"!(?!=)|not{_END}")
_COMPARISON = re.compile(r"[=!<>]=|[<>=]")
_IN = re.compile(rf"%in%|(not\s+)?in{_END}")
_LIST = re.compile(
    rf"""\{{(?:{QUOTED}|[^"'}}])*\}}|\[(?:{QUOTED}|[^"'\]])*\]|(c\s*)?\((?:{QUOTED}|[^"')])*\)"""
)
_ITEM = re.compile(rf"(\s*(?:{QUOTED})\s*|[^,]*)(,|\Z)")
_SUM, _PRODUCT, _POWER = re.compile(r"[+-]"), re.compile(r"\*(?!\*)|/|%(?!in%)%?"), re.compile(r"\^|\*\*")
_CALL = re.compile(r"[A-Za-z][\w.]*\s*\(")
_OPEN, _CLOSE, _COMMA = re.compile(r"\("), re.compile(r"\)"), re.compile(",")
_ARITHMETIC_SIGN = re.compile(r"[-+*/%^]|\Z")
_TRUTH = re.compile(rf"(true|false){_END}", re.IGNORECASE)
_R_FUNCTIONS = {"ceiling": "ceil", "as.integer": "trunc"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}

Operand = Expression | str  # text is a value that waits for its parameter


def parse_clause(text: str, parameters: Mapping[str, Parameter]) -> Expression:
    return _Parser(text, parameters).whole()


def split_values(text: str) -> list[str]:
    """The values of a list with commas, still in any quotes."""
    values, at = [], 0
    while item := _ITEM.match(text, at):
        values.append(item[1].strip())
        if not item[2]:
            break
        at = item.end()
    if "" in values:
        raise InputError(f"A value is missing in the list {text.strip()!r:.200}.")
    return values


def unquoted(value: str) -> str:
    return value[1:-1] if _TEXT.fullmatch(value) else value


class _Parser:
    def __init__(self, text: str, parameters: Mapping[str, Parameter]) -> None:
        self._text, self._parameters = text, parameters
        self._at = self._depth = self._negations = 0

    def whole(self) -> Expression:
        clause = self._either()
        if self._text[self._at :].strip():
            raise self._expected("an operator or the end")
        return self._number(clause)

    def _either(self) -> Operand:
        with self._deeper():
            return self._chain(_OR, self._both, "||")

    def _both(self) -> Operand:
        return self._chain(_AND, self._negation, "&&")

    def _negation(self) -> Operand:
        if not self._take(_NOT):
            return self._comparison()
        self._negations += 1
        with self._deeper():
            operand = self._number(self._negation())
        self._negations -= 1
        return Apply("!", (operand,))

    def _comparison(self) -> Operand:
        left = self._sum()
        if keyword := self._take(_IN):
            return self._membership(left, keyword)
        if not (sign := self._take(_COMPARISON)):
            return left
        operator = "==" if sign == "=" else sign
        right = self._bare_choice(left) or self._sum()
        if isinstance(right, Name) and isinstance(left, str | Number):
            left, operator, right = right, _MIRRORED.get(operator, operator), left
        if isinstance(left, Name) and isinstance(right, Name):
            return with_parameter(self._parameters[left.name], operator, self._parameters[right.name])
        if isinstance(left, Name) and isinstance(right, str | Number):
            return with_value(self._parameters[left.name], operator, str(right))
        return Apply(operator, (self._number(left), self._number(right)))

    def _membership(self, left: Operand, keyword: str) -> Expression:
        if not isinstance(left, Name):
            raise InputError(f"Only a parameter can stand before `{keyword}`.")
        if listed := self._take(_LIST):
            values = split_values(listed.removeprefix("c").strip()[1:-1])
        else:
            values = [self._take(_TEXT) or self._need(_NUMBER, "a list of values, such as {a, b},")]
        parameter = self._parameters[left.name]
        # PCS keeps quotes as a part of the value.
        choices = getattr(parameter, "choices", ())
        member = one_of(
            parameter, [each if each[0] in "\"'" and each in choices else unquoted(each) for each in values]
        )
        if keyword == "%in%" and self._negations:  # in R, `NA %in% x` is false, so its negation is true
            return Apply("&&", (member, Apply("!", (inactive(parameter),))))
        return Apply("!", (member,)) if keyword.startswith("not") else member

    def _bare_choice(self, left: Operand) -> str | None:
        """After `parameter ==`, a word is a choice if it spells one, or if it can be nothing else."""
        parameter = self._parameters[left.name] if isinstance(left, Name) else None
        if not isinstance(parameter, Categorical | Ordinal) or not (word := self._peek(_WORD)):
            return None
        is_operand = self._name_length(word) or self._peek(_CALL) or _NUMBER.match(word.lstrip("+-"))
        if is_operand and not any(str(plain(each)) == word for each in parameter.choices):
            return None
        return self._take(_WORD)

    def _sum(self) -> Operand:
        return self._chain(_SUM, self._product)

    def _product(self) -> Operand:
        return self._chain(_PRODUCT, self._signed)

    def _signed(self) -> Operand:
        if not self._name_length(self._peek(_WORD)) and (sign := self._take(_SUM)):
            with self._deeper():
                operand = self._number(self._signed())
            if isinstance(operand, Number):
                return Number(-operand.value if sign == "-" else operand.value)
            return Apply(sign, (Number(0.0), operand))
        base = self._atom()
        if not self._take(_POWER):
            return base
        with self._deeper():
            return Apply("^", (self._number(base), self._number(self._signed())))

    def _atom(self) -> Operand:
        if self._take(_OPEN):
            inner = self._either()
            self._need(_CLOSE, "`)`")
            return inner
        if text := self._take(_TEXT):
            return text[1:-1]
        if call := self._take(_CALL):
            return self._call(call[:-1].strip())
        word = self._peek(_WORD)
        if not _NUMBER.fullmatch(word) and (length := self._name_length(word)):
            self._at += length
            return Name(word[:length])
        if number := self._take(_NUMBER):
            return Number(float(number.removesuffix("L")))
        if truth := self._take(_TRUTH):
            return Number(float(truth.lower() == "true"))
        name = self._take(_BACKTICKED)[1:-1] or self._need(_WORD, "a parameter or a value")
        if name not in self._parameters:
            raise unknown("parameter", name[:MAX_NAME], self._parameters)
        return Name(name)

    def _call(self, written: str) -> Expression:
        function, known = _R_FUNCTIONS.get(written, written), [*FOLDS, *UNARY, "as.numeric"]
        if function not in known:
            raise unknown("function", written, known)
        operands = [self._either()]
        while function in FOLDS and self._take(_COMMA):
            operands.append(self._either())
        self._need(_CLOSE, "`)`")
        if function == "is.na" and isinstance(operands[0], Name):
            return inactive(self._parameters[operands[0].name])
        numbers = tuple(map(self._number, operands))
        return Apply("+", (*numbers, Number(0.0))) if function == "as.numeric" else Apply(function, numbers)

    def _chain(self, signs: re.Pattern[str], operand: Callable[[], Operand], logic: str = "") -> Operand:
        """Operands joined from the left. Only a change of operator makes the tree deeper."""
        first = operand()
        if not self._peek(signs):
            return first
        operands, operator, depth = [self._number(first)], "", self._depth
        while sign := self._take(signs):
            if operator not in ("", logic or sign[0]):
                operands = [joined(operator, operands)]
                self._descend()
            operator = logic or sign[0]
            operands.append(self._number(operand()))
        self._depth = depth
        return joined(operator, operands)

    def _number(self, operand: Operand) -> Expression:
        if isinstance(operand, str):
            raise InputError(f"The text {operand!r} can only be compared with a parameter.")
        return as_number(self._parameters[operand.name]) if isinstance(operand, Name) else operand

    def _name_length(self, word: str) -> int:
        """The longest parameter name that starts the word and ends at its end or at an arithmetic sign."""
        ends = [sign.start() for sign in _ARITHMETIC_SIGN.finditer(word[:MAX_NAME])]
        return next((end for end in reversed(ends) if word[:end] in self._parameters), 0)

    def _peek(self, pattern: re.Pattern[str]) -> str:
        self._at = _BLANKS.match(self._text, self._at).end()  # type: ignore[union-attr]
        end = self._at + MAX_NAME if pattern is _WORD else len(self._text)
        found = pattern.match(self._text, self._at, end)
        return found[0] if found else ""

    def _take(self, pattern: re.Pattern[str]) -> str:
        found = self._peek(pattern)
        self._at += len(found)
        return found

    def _need(self, pattern: re.Pattern[str], what: str) -> str:
        if not (found := self._take(pattern)):
            raise self._expected(what)
        return found

    def _expected(self, what: str) -> InputError:
        rest = self._text[self._at :].strip()
        where = f"at {rest[:40]!r}" if rest else "at the end"
        return InputError(f"Expected {what} {where} in {self._text.strip()[:200]!r}.")

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise InputError(f"An expression can be nested at most {MAX_NESTING} levels deep.")

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self._descend()
        yield
        self._depth -= 1

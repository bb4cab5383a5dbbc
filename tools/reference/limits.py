"""The limits that users meet, from the comments of Rust constants:

    /// Limit (TOPIC): What is limited: {} units. What happens beyond it.

`{}` is the constant's value: a number or a time. `{:bytes}` and `{:kib}` write it as a size. For a constant that is a
struct, `{name}` is one of its fields.
"""

import ast
import operator
import re

from markup import document, heading, prose, table
from sources import Note, SourceError, all_notes, check_topics

TOPICS = (
    "requests",
    "documents",
    "what is stored",
    "policies",
    "answers",
    "each replica",
    "the agent and the gate",
    "metrics",
)
OPERATORS = {ast.Add: operator.add, ast.Mult: operator.mul, ast.LShift: operator.lshift}
SECONDS = {"days": 86_400, "hours": 3_600, "minutes": 60, "mins": 60, "seconds": 1, "secs": 1}
TIMES = {"year": 365 * 86_400, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
SIZES = {"GiB": 1 << 30, "MiB": 1 << 20, "KiB": 1 << 10, "bytes": 1}


def evaluate(node: ast.expr) -> int:
    """Rust and Python write this much arithmetic alike."""
    match node:
        case ast.Constant(value=int(value)):
            return value
        case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
            return int(OPERATORS[type(op)](evaluate(left), evaluate(right)))
    raise ValueError("not arithmetic on whole numbers")


def number(expression: str) -> int:
    return evaluate(ast.parse(expression, mode="eval").body)


def in_largest_unit(amount: int, units: dict[str, int]) -> tuple[int, str]:
    return next((amount // size, unit) for unit, size in units.items() if amount % size == 0)


def shown(expression: str, form: str | None) -> str:
    if time := re.fullmatch(r"(?:Duration::from_|TimeDelta::)(\w+)\((.*)\)", expression):
        count, unit = in_largest_unit(number(time[2]) * SECONDS[time[1]], TIMES)
        return f"{count:,} {unit}{'s' * (count != 1)}"
    if form:
        count, unit = in_largest_unit(number(expression) * {"bytes": 1, "kib": 1 << 10}[form], SIZES)
        return f"{count:,} {unit}"
    return f"{number(expression):,}"


def row(note: Note) -> list[str]:
    constant = re.match(r"\s*(?:pub\S* )?const \w+: [^=]+=\s*([^;]+);", note.code)
    parts = re.fullmatch(r"(.+?): ([^{.]*\{[^}]*\}[^.]*)\.(.*)", note.text)
    if not constant or not parts:
        raise SourceError(f"{note.place}: expected `What: {{}}. Beyond it.` above a constant")

    def value(placeholder: re.Match[str]) -> str:
        expression = constant[1]
        try:
            if placeholder[1]:
                expression = dict(re.findall(r"(\w+): ([^,}]+)", expression))[placeholder[1]]
            return shown(expression.strip(), placeholder[2])
        except (KeyError, SyntaxError, ValueError) as error:
            raise SourceError(f"{note.place}: cannot work out {placeholder[0]} from `{expression}`") from error

    return [prose(parts[1]), prose(re.sub(r"\{(\w*)(?::(\w+))?\}", value, parts[2])), prose(parts[3])]


def page() -> str:
    found = all_notes("Limit")
    check_topics(found, TOPICS)
    blocks = ["These limits are fixed. Those that you can set are flags of `serve`, in [commands](commands.md)."]
    for topic in TOPICS:
        rows = (row(note) for note in found if note.topic == topic)
        blocks += [heading(topic), table(["What", "Limit", "Beyond it"], rows)]
    return document("Limits", "the `Limit (…):` comments of Rust constants", blocks)

"""Reads the parts of a PTX module: its functions, variables and statements."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

DECLARATION = re.compile(
    r"\.(?P<space>global|const|shared|local|param)\s+(?:\.align \d+\s+)?\.[a-z](?P<bits>\d+)\s+"
    r"(?:\.ptr[ .a-z]*\d*\s+)?(?P<name>[\w$%]+)(?:\[(?P<count>\d*)\])?(?:\s*=\s*(?P<initial>[^;]*))?"
)
STATEMENT = re.compile(r"\s*(?:([{}]|[\w$]+:(?!:))|([^;]+);)")
OPERAND = re.compile(r"\{[^}]*\}|\([^)]*\)|\[[^\]]*\]|[^,\s]+")


@dataclass
class Variable:
    space: str
    name: str
    bits: int
    count: int  # 0 for the shared memory whose size a launch gives
    initial: list[str]

    @property
    def size(self) -> int:
        return self.bits // 8 * self.count


@dataclass
class Function:
    parameters: list[Variable]  # the result first
    body: str

    def statements(self) -> Iterator[str]:
        for match in STATEMENT.finditer(re.sub(r"//.*", "", self.body)):
            yield match[1] or match[2]


def members(operand: str) -> list[str]:
    """Those of a vector or an argument list, or the operand itself."""
    return re.findall(r"[^\s,{}()]+", operand)


def variables_in(text: str) -> list[Variable]:
    return [
        Variable(
            match["space"],
            match["name"],
            int(match["bits"]),
            1 if match["count"] is None else int(match["count"] or 0),
            members(match["initial"] or ""),
        )
        for match in DECLARATION.finditer(text)
    ]


class Module:
    def __init__(self, text: str) -> None:
        self.text = text
        outermost = re.findall(r"^(?:\.\w+ )?\.(?:global|const|shared) .*", text, re.MULTILINE)
        self.variables = {each.name: each for each in variables_in("\n".join(outermost))}

    def function(self, name: str) -> Function | None:
        """None for one that is only declared, as vprintf is."""
        head = (
            rf"\.(?:entry|func)\s*(\([^)]*\))?\s*{re.escape(name)}\s*(\([^)]*\))?[^;{{\w][^;{{]*\{{"
        )
        match = re.search(head, self.text)
        if match is None:
            return None
        depth = 1
        for brace in re.compile("[{}]").finditer(self.text, match.end()):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                break
        return Function(variables_in(match[0]), self.text[match.end() : brace.start()])

"""Turns one kernel of a PTX module, and the functions that it calls, into C++."""

import re
from pathlib import Path

from ptx import OPERAND, Function, Module, Variable, members, variables_in

KNOWN = set(
    re.findall(
        r"^INSTRUCTION (\w+)",
        (Path(__file__).parent / "instructions.hpp").read_text(),
        re.MULTILINE,
    )
)
TYPE = re.compile(r"[bus](8|16|32|64)|b?f(16|32|64)|pred")
# Rounding to nearest and global memory are the defaults. The rest only order or cache accesses,
# which means nothing where one thread runs at a time.
SILENT = re.compile(
    r"rn|global|const|sync|aligned|uni|nc|c[agsv]|volatile|weak|relaxed|acquire|release|acq_rel|gpu|sys|cta|v[24]"
)
MEETINGS = ("bar", "shfl", "vote", "activemask")


def identifier(name: str) -> str:
    return "v_" + re.sub(r"\W", "_", name)


def refusal(what: str) -> str:
    return f'fault("the simulated device does not know {what}");'


class Translation:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.functions: dict[str, str] = {}
        self.shared = {
            each.name: each for each in module.variables.values() if each.space == "shared"
        }
        self.shared_offsets: dict[str, int] = {}
        self.used: dict[str, Variable] = {}
        self.on_stack: set[str] = set()
        self.threads_meet = False
        self.sites = 0

    def value(self, operand: str) -> str:
        if re.fullmatch(r"%(n?(tid|ctaid)\.[xyz]|laneid)", operand):
            return f"Register(now.{operand[1:]})"
        if operand == "WARP_SZ":
            return "Register(warp_size)"
        if re.fullmatch(r"0[fd][0-9A-F]+|-?(0x[0-9a-fA-F]+|\d+)U?", operand):
            return f"Register({re.sub('^0[fd]', '0x', operand).removesuffix('U')}ULL)"
        if operand.startswith("!"):
            return f"not_<pred>({self.value(operand[1:])})"
        if operand in self.on_stack:
            return f"Register(u64({identifier(operand)}))"
        if operand in self.shared:
            return f"Register({self.place_shared(self.shared[operand])})"
        if operand in self.module.variables:
            self.used[operand] = self.module.variables[operand]
            return f"Register({identifier(operand)}())"
        return identifier(operand)

    def place_shared(self, variable: Variable) -> int | str:
        if variable.count == 0:
            return "static_shared_bytes"
        taken = sum(-(-self.shared[name].size // 16) * 16 for name in self.shared_offsets)
        return self.shared_offsets.setdefault(variable.name, taken)

    def pointer(self, operand: str, modifiers: list[str], kind: str, count: int) -> str:
        base, _, offset = operand.strip("[]").partition("+")
        space = (
            "shared"
            if "shared" in modifiers
            else "local"
            if {"local", "param"} & {*modifiers}
            else "global"
        )
        return f"auto* at = in_{space}<{kind}>({self.value(base.strip())}.bits + {offset or 0}, {count});"

    def call(self, operands: list[str]) -> str:
        result = members(operands.pop(0)) if operands[0].startswith("(") else []
        name, *arguments = members(" ".join(operands))
        function = self.module.function(name)
        if function is None:
            return refusal(f"the function {name}")
        self.add(name, function)
        return f"{identifier(name)}({', '.join(map(identifier, result + arguments))});"

    def repack(self, to: list[str], sources: list[str], bits: int) -> str:
        """A move between one register and several narrower ones."""
        width = bits // len(to + sources[1:])
        whole = " | ".join(
            f"u64(u{bits // len(sources)}({self.value(each)}.bits)) << {i * width}"
            for i, each in enumerate(sources)
        )
        parts = (
            f"{identifier(each)} = whole >> {i * width};"
            for i, each in enumerate(to)
            if each != "_"
        )
        return f"const u64 whole = {whole}; {' '.join(parts)}"

    def instruction(self, text: str) -> str:
        spelling, *operands = OPERAND.findall(text)
        op, *suffixes = spelling.split(".")
        types = [re.sub(r"^b(?=\d)", "u", each) for each in suffixes if TYPE.fullmatch(each)] or [
            "u32"
        ]
        modifiers = [
            each for each in suffixes if not TYPE.fullmatch(each) and not SILENT.fullmatch(each)
        ]
        if "approx" in modifiers and "ftz" in modifiers:
            modifiers.remove("ftz")
        match op:
            case "bra":
                return f"goto {identifier(operands[0])};"
            case "ret":
                return "return;"
            case "trap":
                return 'fault("a trap");'
            case "membar" | "fence":
                return ""
            case "call":
                return self.call(operands)
            case "ld":
                to = members(operands[0])
                loads = (
                    f"{identifier(each)} = at[{i}];" for i, each in enumerate(to) if each != "_"
                )
                return self.pointer(operands[1], modifiers, types[0], len(to)) + "".join(loads)
            case "st":
                values = members(operands[1])
                stores = (f"at[{i}] = {self.value(each)};" for i, each in enumerate(values))
                return self.pointer(operands[0], modifiers, types[0], len(values)) + "".join(stores)
            case "mov" if "{" in text:
                return self.repack(members(operands[0]), members(operands[1]), int(types[0][1:]))
            case "atom" | "red":
                name = "_".join(["atom", *(each for each in modifiers if each != "shared")])
                if name not in KNOWN:
                    return refusal(f"the instruction {spelling}")
                keep = f"{identifier(operands.pop(0))} = old;" if op == "atom" else ""
                arguments = ", ".join(map(self.value, operands[1:]))
                update = f"const auto old = *at; *at = {name}<{types[0]}>(old, {arguments});"
                return self.pointer(operands[0], modifiers, types[0], 1) + update + keep
            case "add" | "sub" | "mul" | "neg" if modifiers == ["ftz"]:
                to, *sources = operands
                terms = ", ".join(f"flushed({self.value(each)})" for each in sources)
                return f"{identifier(to)} = flushed({op}<f32>({terms}));"
        return self.computation(spelling, "_".join([op, *modifiers]), types, operands)

    def computation(self, spelling: str, name: str, types: list[str], operands: list[str]) -> str:
        name = (
            re.sub(r"^(and|or|xor|not)$", r"\1_", name)
            .replace("barrier", "bar")
            .replace("_param", "_local")
        )
        if name not in KNOWN:
            return refusal(f"the instruction {spelling}")
        self.threads_meet |= name.startswith(MEETINGS)
        if name == "activemask":
            self.sites += 1
            operands.append(str(self.sites))
        to = [] if name in ("bar", "bar_warp") else operands.pop(0).split("|")
        code = f"{name}<{', '.join(types)}>({', '.join(map(self.value, operands))});"
        if not to:
            return code
        in_range = f"{identifier(to[1])} = {identifier(to[0])}.bits >> 32;" if to[1:] else ""
        return f"{identifier(to[0])} = {code}{in_range}"

    def statement(self, text: str) -> str:
        if text in "{}":
            return text
        if text.endswith(":"):
            return f"{identifier(text[:-1])}:;"
        if text.startswith(".reg"):
            names = []
            for stem, count in re.findall(r"(?<![.\w])([\w%$]+)(?:<(\d+)>)?", text):
                names += [f"{stem}{i}" for i in range(int(count))] if count else [stem]
            return f"Register {', '.join(map(identifier, names))};"
        if text.startswith("."):
            return "".join(map(self.declaration, variables_in(text)))
        if text.startswith("@"):
            guard, text = text[1:].split(None, 1)
            return f"if ({self.value(guard)}.bits) {{ {self.instruction(text)} }}"
        return f"{{ {self.instruction(text)} }}"

    def declaration(self, variable: Variable) -> str:
        if variable.space == "shared":
            self.shared[variable.name] = variable
            return ""
        self.on_stack.add(variable.name)
        return f"alignas(16) char {identifier(variable.name)}[{variable.size}];"

    def add(self, name: str, function: Function) -> None:
        """Those that it calls come before it."""
        if name in self.functions:
            return
        self.on_stack.update(each.name for each in function.parameters)
        parameters = ", ".join(f"char* {identifier(each.name)}" for each in function.parameters)
        body = "\n".join(map(self.statement, function.statements()))
        self.functions[name] = f"static void {identifier(name)}({parameters}) {{\n{body}\n}}"


def definition_of(variable: Variable) -> str:
    values = ", ".join(f"u{variable.bits}({each})" for each in variable.initial)
    return (
        f"static u64 {identifier(variable.name)}() {{"
        f" static const u{variable.bits} initial[{variable.count}] = {{{values}}};"
        f' return variable("{variable.name}", {variable.size}, initial); }}'
    )


def translate(text: str, kernel: str) -> str:
    module = Module(text)
    function = module.function(kernel)
    if function is None:
        raise SystemExit(f"the module has no kernel {kernel}")
    translation = Translation(module)
    translation.add(kernel, function)
    sizes = [each.size for each in function.parameters]
    arguments = ", ".join(f"arguments[{i}]" for i in range(len(sizes)))
    return "\n".join(
        [
            '#include "instructions.hpp"',
            "namespace simulated {",
            *map(definition_of, translation.used.values()),
            *translation.functions.values(),
            f"static void run(char** arguments) {{ {identifier(kernel)}({arguments}); }}",
            f"static const u32 sizes[] = {{{', '.join(map(str, [*sizes, 0]))}}};",
            f'extern "C" const Translated translated{{run, sizes, {int(translation.threads_meet)}}};',
            "}",
        ]
    )

#!/usr/bin/env python3
"""Prints docs/reference.md: the public headers, without their bodies and private parts."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

HEADERS = Path(__file__).resolve().parents[2] / "include/kindling"
SECTIONS = {
    "Factories": ["factories/factories", "factories/init"],
    "Keywords": ["factories/options", "factories/call"],
    "Recipes and generators": ["factories/recipe", "random/generator"],
    "Tensors": ["core/tensor", "core/shape", "core/dtype", "core/scalar"],
    "Operations": ["ops/ops"],
    "Devices and errors": ["core/device", "backend/runtime", "core/error"],
    "Kokkos": ["kokkos", "kokkos_sparse"],
    "Values by id": ["sampler"],
    "MPI": ["distributed"],
    "Files": ["hdf5", "job/item", "job/write_options"],
}
OPENING = """# Reference

The public declarations, as `scripts/dev/write_reference.py` takes them from the headers. [The library](library.md)
explains them, and says which header to include. Each factory of a size also has a twin in `kindling::recipe`,
which takes `recipe::` options and returns a `Recipe`.
"""
SEPARATE_SIZES = r"Tensor \1(Integer... sizes, const \2& options = {});"
TOKEN = re.compile(r"""//.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|[(){};]""")
SCOPE = re.compile(r"(?:template <[^>]*>\s+)?(namespace|class|struct) ([\w:]+)[^(]*", re.DOTALL)


def next_mark(text: str, start: int, marks: str) -> int:
    """The place of the first of these marks that is in no brackets, comment or string."""
    depth = 0
    for token in TOKEN.finditer(text, start):
        if depth == 0 and token[0] in marks:
            return token.start()
        depth += (token[0] in "({") - (token[0] in ")}")
    raise ValueError(f"no '{marks}' after {text[start : start + 60]!r}")


def declaration(text: str, indent: str) -> tuple[list[str], int]:
    """The lines to show for the declaration that the text starts with, and where it ends."""
    mark = next_mark(text, 0, "{;")
    if re.search(r"requires requires\([^)]*\) $", text[:mark]):
        mark = next_mark(text, next_mark(text, mark + 1, "}") + 1, "{;")
    while re.search(r"\)\s+: [^{]*\w$", text[:mark]):  # a member that is initialised in braces
        mark = next_mark(text, next_mark(text, mark + 1, "}") + 1, "{;")
    head = re.sub(r"\)( noexcept)?\s+: .*", r")\1", text[:mark].rstrip(), flags=re.DOTALL)
    end = next_mark(text, mark + 1, "}") + 1 if text[mark] == "{" else mark
    if text[mark] == "{" and (scope := SCOPE.fullmatch(head)):
        kind, name = scope.groups()
        body = text[mark + 1 : end - 1]
        if kind == "namespace":
            end += len(text[end:].partition("\n")[0])
            inside = [] if name.endswith("detail") else list(public_lines(body, indent))
            return ([head + " {", *inside, "}"] if inside else []), end
        return [indent + head + " {", *public_lines(body, indent + "  "), indent + "};"], end + 1
    if (
        text[mark] == "{"
        and re.search(r"\)( const| noexcept| &&?)*$", head)
        and "concept" not in head
    ):
        return [indent + head + ";"], end
    end = next_mark(text, end, ";") + 1
    if remark := re.match(r" *///<.*", text[end:]):
        end += remark.end()
    return [indent + text[:end]], end


def public_lines(text: str, indent: str = "") -> Iterator[str]:
    comments: list[str] = []
    while text := text.lstrip():
        line, _, rest = text.partition("\n")
        if line == "private:":
            return
        if line.startswith("//"):
            comments.append(indent + line)
        elif line == "public:":
            yield indent[1:] + line
        elif not line.startswith("#"):
            lines, end = declaration(text, indent)
            if lines and not any("library's own use" in comment for comment in comments):
                yield from comments + lines
            comments, rest = [], text[end:]
        text = rest


def without_inline(lines: str) -> str:
    """Keeps a function's further lines aligned with its first."""
    return re.sub(
        r"^inline (?!constexpr)([^;]*)",
        lambda found: found[1].replace("\n" + " " * 7, "\n"),
        lines,
        flags=re.MULTILINE,
    )


def declarations_in(name: str) -> str:
    """Of a header. The factories are shown once, as they are for tensors."""
    text = (HEADERS / f"{name}.hpp").read_text().partition("#pragma once")[2]
    if name != "factories/factories":
        return text
    factories = (HEADERS / f"{name}.inc").read_text().partition("\n\n")[2]
    factories = re.sub(r"KINDLING_SEPARATE_SIZES\((\w+), (\w+)\)", SEPARATE_SIZES, factories)
    # A declaration's further lines stay aligned with its first.
    shorter = "\n" + " " * (len("KINDLING_RESULT") - len("Tensor"))
    factories = re.sub("KINDLING_(RESULT|INPUT)", "Tensor", factories.replace(shorter, "\n"))
    own = text[text.index("\nnamespace kindling") :]
    return own.replace(f"#include <kindling/{name}.inc>", factories, 1)


def reference() -> str:
    parts = [
        OPENING,
        " · ".join(f"[{title}](#{title.lower().replace(' ', '-')})" for title in SECTIONS) + "\n",
    ]
    for title, headers in SECTIONS.items():
        texts = map(declarations_in, headers)
        code = "\n".join(line for text in texts for line in public_lines(text))
        code = code.replace("\n}\nnamespace kindling {\n", "\n\n")
        parts.append(f"## {title}\n\n```cpp\n{without_inline(code)}\n```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    sys.stdout.write(reference())

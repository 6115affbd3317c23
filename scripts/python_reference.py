"""Prints every public name of the SDK as a page of Markdown.

Signatures are read from the source, since at run time their spelling differs between versions of Python.
"""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from importlib import import_module
from itertools import takewhile
from typing import Any

PACKAGES = (
    "botyard",
    "botyard.evaluate",
    "botyard.results",
    "botyard.testing",
    "botyard.rl",
    "botyard.games",
    "botyard.games.libertalia",
    "botyard.games.trias",
    "botyard.games.open_spiel",
)
INTRODUCTION = """\
These names keep working in every later release. So does the generated code in `botyard.v1`, which
[the protocol](../protocol.md) describes. Every other module is internal."""


def page() -> Iterator[str]:
    yield from ("# Python API", INTRODUCTION)
    yield "\n".join(f"- [`{package}`](#{package.replace('.', '')})" for package in PACKAGES)
    described: dict[Any, str] = {}
    for package in PACKAGES:
        module = import_module(package)
        yield from (f"## {package}", inspect.getdoc(module) or "")
        values = {name: getattr(module, name) for name in module.__all__}
        if others := [f"`{name}`" for name, value in values.items() if not _has_source(value)]:
            yield f"Constants, types and protocol messages: {', '.join(others)}."
        for name, value in values.items():
            if _has_source(value):
                path = f"{package}.{name}"
                first = described.setdefault(value, path)
                yield f"### {path}"
                yield from _describe(value) if first == path else [f"The same as `{first}`."]


def _has_source(value: Any) -> bool:
    is_code = inspect.isclass(value) or inspect.isfunction(inspect.unwrap(value))
    return is_code and value.__module__.startswith("botyard.") and "_pb2" not in value.__module__


def _describe(value: Any) -> Iterator[str]:
    node, _ = _parse(value)
    if isinstance(node, ast.ClassDef):
        # A base class that is not public by itself is shown as a part of this one.
        bases = takewhile(lambda base: not _is_public(base), filter(_has_source, value.__mro__[1:]))
        public = [base.__name__ for base in value.__bases__ if _is_public(base) or base is Exception]
        members = [line for kind in reversed([value, *bases]) for line in _members(kind)]
        heading = f"class {node.name}({', '.join(public)})" if public else f"class {node.name}"
        code = "\n".join([f"{heading}:", *(members or ["    ..."])])
    else:
        code = f"{_signature(node)} ..."
    if documentation := ast.get_docstring(node):
        yield documentation
    yield f"```python\n{code}\n```"


def _is_public(kind: type) -> bool:
    return any(kind.__name__ in import_module(package).__all__ for package in PACKAGES)


def _members(kind: type) -> Iterator[str]:
    parent, source = _parse(kind)
    for node in parent.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            is_settings = hasattr(kind, "model_fields")  # Of those, only the keys are public.
            if not is_settings and (node.name == "__init__" or not node.name.startswith("_")):
                documentation = ast.get_docstring(node)
                body = textwrap.indent(f'"""{documentation}"""' if documentation else "...", " " * 4)
                yield textwrap.indent(f"\n{_signature(node)}\n{body}", " " * 4)
        elif isinstance(node, ast.AnnAssign | ast.Assign):
            text = ast.unparse(node).partition(" = field(")[0].partition(" = Field(")[0]
            if not text.startswith(("_", "model_config")):
                above = reversed(source[: node.lineno - 1])
                yield from reversed(list(takewhile(lambda line: line.lstrip().startswith("#"), above)))
                is_short = node.lineno == node.end_lineno and text == ast.unparse(node)
                yield source[node.lineno - 1] if is_short else f"    {text.partition(' = ')[0]}"


def _signature(node: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
    decorators = {ast.unparse(each).replace("cached_", "") for each in node.decorator_list}
    marks = "".join(f"@{name}\n" for name in sorted(decorators & {"property", "classmethod", "staticmethod"}))
    keyword = "async def" if isinstance(node, ast.AsyncFunctionDef) else "def"
    result = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    return f"{marks}{keyword} {node.name}({ast.unparse(node.args)}){result}:"


def _parse(value: Any) -> tuple[ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef, list[str]]:
    source = inspect.getsource(value)
    [node] = ast.parse(source).body
    assert isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
    return node, source.splitlines()


if __name__ == "__main__":
    print(*page(), sep="\n\n")

"""Compiles the built-in site templates to faster Python than Jinja's own, which writes the same bytes.

The tests in `tests/pages` compare the two on each page that they render. They agree while the templates keep to these
limits:

- `a.b` is an attribute that `a` has. An item, or what may be missing, is `a["b"]`.
- They use no macro, `super()`, block assignment or `*` in a call. A global, such as `range`, is undefined.
- They name plainly what they include or extend, do not nest blocks, and if they extend have nothing outside blocks.

`{% filter kept %}…{% endfilter %}` marks a part that many pages share, such as a branch's hours. It is rendered once
for each set of values of the names that it reads, so those must be hashable and must never change. The context's
`kept_parts` holds the results. Without that, and under an operator's overrides, the filter does nothing.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import markupsafe
from jinja2 import Environment, FileSystemLoader, meta, nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.utils import missing
from markupsafe import Markup, escape

from common.caches import BoundedCache

_KEY_BYTES = 250  # About what a cache's entry takes beside its content.

# What `escape` does to a string, without the cost of a `Markup` object. It is private, so a later release may lack it.
escaped_text: Callable[[str], str] = getattr(markupsafe, "_escape_inner", escape)

Renderer = Callable[[dict[str, Any]], bytes]  # From a template's context to its HTML, in UTF-8.


@dataclass(slots=True)
class _Context:
    """All that a flat template needs of Jinja's `Context`."""

    resolve_or_missing: Callable[[str], Any]
    eval_ctx: nodes.EvalContext


def compiled(environment: Environment, folder: Path, name: str) -> Renderer:
    """Compile one of a folder's templates, with an environment's options and filters."""
    environment = environment.overlay(autoescape=False, loader=_FlatteningLoader(folder))
    environment.code_generator_class = _DirectCode
    root, options = environment.get_template(name).root_render_func, nodes.EvalContext(environment)
    parts: Callable[[_Context], Iterator[bytes]] = cast(Any, root)

    def render(context: dict[str, Any]) -> bytes:
        return b"".join(parts(_Context(defaultdict(lambda: missing, context).__getitem__, options)))

    return render


class _FlatteningLoader(FileSystemLoader):
    """Makes one template of a page, its frame and all that they include. Each would cost a context or a generator."""

    INCLUDE = re.compile(r'\{% include "([^"]+)" %\}')
    EXTENDS = re.compile(r'\{% extends "([^"]+)" %\}')
    BLOCK = re.compile(r"\{% block (\w+) %\}(.*?)\{% endblock %\}", re.DOTALL)

    def get_source(self, environment: Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        read = super().get_source

        def flat(name: str) -> str:
            source = read(environment, name)[0].removesuffix("\n")  # Jinja drops the last line break.
            if extends := self.EXTENDS.match(source):
                own: dict[str, str] = dict(self.BLOCK.findall(source))
                source = self.BLOCK.sub(lambda block: _scoped(own.get(block[1], str(block[2]))), flat(extends[1]))
            return self.INCLUDE.sub(lambda include: _scoped(flat(include[1])), source)

        _, path, is_current = read(environment, template)
        return _scoped(flat(template)), path, is_current


def _scoped(source: str) -> str:
    """Keep the variables of a template, or of a block, its own."""
    return "{% with %}" + source + "{% endwith %}"


class _DirectCode(CodeGenerator):
    """Writes Python as a person would: plain attributes and calls, and one format for each run of text and values."""

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        """Give each `kept` filter, as its arguments, the names that its part reads."""
        for part in list(node.find_all(nodes.FilterBlock)):
            if part.filter.name == "kept":
                read = meta.find_undeclared_variables(nodes.Template(part.body, environment=self.environment))
                part.filter.args = [nodes.Name(name, "load") for name in sorted(read)]
        self.writeline(f"from {__name__} import escaped, escaped_text, keep")
        super().visit_Template(node, frame)

    def visit_Getattr(self, node: nodes.Getattr, frame: Frame) -> None:
        self.visit(node.node, frame)
        self.write(f".{node.attr}")

    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        self.visit(node.node, frame)
        self.write("(")
        for argument in (*node.args, *node.kwargs):
            self.visit(argument, frame)
            self.write(", ")
        self.write(")")

    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:
        """Write `<p>{{ name }}</p>` as `yield b"<p>%s</p>" % (…,)`, with the value escaped and encoded."""
        form, values = "", []
        for child in node.nodes:
            if isinstance(child, nodes.TemplateData):
                form += child.data.replace("%", "%%")
            else:
                form += "%s"
                values.append(child)
        self.start_write(frame, node)
        if values:
            self.write(f"{form.encode()!r} % (")
            for value in values:
                self.write("(escaped_text(value) if type(value := ")
                self.visit(value, frame)
                self.write(") is str else escaped(value)).encode(), ")
            self.write(")")
        else:
            self.write(repr((form % ()).encode()))
        self.end_write(frame)

    def visit_FilterBlock(self, node: nodes.FilterBlock, frame: Frame) -> None:
        """Write a `kept` part as follows.

        parts, key = resolve("kept_parts"), ("a name for this part", branch, is_alone)
        if parts is missing or (html := parts.get(key)) is None:
            buffer = […]  # The part, rendered as usual.
            html = keep(parts, key, b"".join(buffer))
        yield html
        """
        if node.filter.name != "kept":
            return super().visit_FilterBlock(node, frame)
        parts, key, html = (self.temporary_identifier() for _ in range(3))
        self.writeline(f"{parts}, {key} = resolve('kept_parts'), ({f'{self.name} {key}'!r}, ", node)
        for name in node.filter.args:
            self.visit(name, frame)
            self.write(", ")
        self.write(")")
        self.writeline(f"if {parts} is missing or ({html} := {parts}.get({key})) is None:")
        self.indent()
        inner = frame.inner()
        inner.symbols.analyze_node(node)
        self.enter_frame(inner)
        self.buffer(inner)
        self.blockvisit(node.body, inner)
        self.writeline(f"{html} = keep({parts}, {key}, b''.join({inner.buffer}))")
        self.leave_frame(inner)
        self.outdent()
        return self.simple_write(html, frame, node)


def escaped(value: object) -> str:
    """Escape a value that is no plain string. HTML is passed on with no copy."""
    return value if type(value) is Markup else escape(value)


def keep(parts: object, key: Hashable, html: bytes) -> bytes:
    """Put a rendered part in the context's `kept_parts`, if it has any, and return it."""
    if isinstance(parts, BoundedCache):
        parts.add(key, html, len(html) + _KEY_BYTES)
    return html

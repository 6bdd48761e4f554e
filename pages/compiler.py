"""Compiles the built-in site templates to faster Python than Jinja's own, which writes the same bytes.

A test compares the two. It holds while the built-in templates keep to these limits:

- `a.b` is an attribute that `a` has. An item, or what may be missing, is `a["b"]`.
- They use no macro, `super()` or block assignment, and do not nest blocks.

`{% filter kept %}…{% endfilter %}` marks a part that many pages share, such as a branch's hours. It is rendered once
for each set of values of the names that it reads, so those must be hashable and must never change. The context's
`kept_parts` holds the results. Without that, and under an operator's overrides, the filter does nothing.
"""

import re
import sys
from collections.abc import Callable, Hashable

from jinja2 import Environment, FileSystemLoader, meta, nodes
from jinja2.compiler import CodeGenerator, Frame
from markupsafe import Markup, escape

from common.caches import BoundedCache

_KEY_BYTES = 200  # About what a cache's entry takes beside its content.


class FlatteningLoader(FileSystemLoader):
    """Makes one template of a page, its frame and all that they include. Each would cost a context or a generator."""

    INCLUDE = re.compile(r'\{% include "([^"]+)" %\}')
    EXTENDS = re.compile(r'\{% extends "([^"]+)" %\}')
    BLOCK = re.compile(r"\{% block (\w+) %\}(.*?)\{% endblock %\}", re.DOTALL)

    def get_source(self, environment: Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        def source_of(name: str) -> str:
            return self.get_source(environment, name)[0]

        source, path, is_current = super().get_source(environment, template)
        if extends := self.EXTENDS.match(source):
            own = dict(self.BLOCK.findall(source))
            source = self.BLOCK.sub(lambda block: _scoped(own.get(block[1], block[2])), source_of(extends[1]))
        # As with `include`, the last line break is dropped.
        source = self.INCLUDE.sub(lambda include: _scoped(source_of(include[1]).removesuffix("\n")), source)
        return source, path, is_current


def _scoped(source: str) -> str:
    """Keep the variables of an included template, or of a block, its own."""
    return "{% with %}" + source + "{% endwith %}"


class DirectCode(CodeGenerator):
    """Writes Python as a person would: plain attributes and calls, and one string for each run of text and values."""

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        for part in list(node.find_all(nodes.FilterBlock)):
            if part.filter.name == "kept":
                read = meta.find_undeclared_variables(nodes.Template(part.body, environment=self.environment))
                part.filter.args = [nodes.Name(name, "load") for name in sorted(read)]
        self.writeline(f"from {__name__} import escaped, keep")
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
        if frame.require_output_check and self.has_known_extends:
            return  # It is outside the blocks of a template that extends another.
        form, values = "", []
        for child in node.nodes:
            if isinstance(child, nodes.TemplateData):
                form += child.data.replace("%", "%%")
            else:
                form += "%s"
                values.append(child)
        self.start_write(frame, node)
        self.write(f"{form!r} % (")  # Python compiles this as it does an f-string.
        for value in values:
            self.write("escaped(")
            self.visit(value, frame)
            self.write("), ")
        self.write(")")
        self.end_write(frame)

    def visit_FilterBlock(self, node: nodes.FilterBlock, frame: Frame) -> None:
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
        self.writeline(f"{html} = keep({parts}, {key}, concat({inner.buffer}))")
        self.leave_frame(inner)
        self.outdent()
        return self.simple_write(html, frame, node)


def escaped(value: object) -> str:
    """Escape a value for HTML. Most need no change, and skip the cost of a new `Markup` object."""
    if type(value) is str:
        if not ("&" in value or "<" in value or ">" in value or '"' in value or "'" in value):
            return value
    elif type(value) is Markup:
        return value
    return escape(value)


def keep(parts: object, key: Hashable, html: str) -> str:
    """Put a rendered part in the context's `kept_parts`, if it has any, and return it."""
    if isinstance(parts, BoundedCache):
        parts.add(key, html, sys.getsizeof(html) + _KEY_BYTES)
    return html

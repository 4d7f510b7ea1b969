"""Rewrites expressions. No hook needs a variable of its own, so scopes stay as they are."""

from __future__ import annotations

import ast

from .sites import Kind, SiteTable, constant, hook, placed

# In the order of the runtime's tables.
BINARY: tuple[type[ast.AST], ...] = (
    *(ast.Add, ast.Sub, ast.Mult, ast.MatMult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow),
    *(ast.LShift, ast.RShift, ast.BitAnd, ast.BitOr, ast.BitXor),
)
_UNARY: tuple[type[ast.AST], ...] = (ast.USub, ast.UAdd, ast.Invert)
_RELATIONS: tuple[type[ast.AST], ...] = (
    *(ast.Lt, ast.LtE, ast.Eq, ast.NotEq, ast.Gt, ast.GtE),
    *(ast.Is, ast.IsNot, ast.In, ast.NotIn),
)


def is_constant(node: ast.expr | None) -> bool:
    """Return whether the compiler knows the expression's value."""
    if isinstance(node, ast.UnaryOp):
        return is_constant(node.operand)
    return isinstance(node, ast.Constant) or (isinstance(node, ast.Name) and node.id == "__debug__")


def layout(target: ast.expr) -> object:
    """Describe how a target takes a value apart: None, `...` if it is starred, or a tuple of layouts."""
    if isinstance(target, ast.Tuple | ast.List):
        return tuple(layout(part) for part in target.elts)
    return ... if isinstance(target, ast.Starred) else None


def name_position(node: ast.Attribute) -> ast.expr:
    """Return a node at the attribute's name, whose line is the one that tracebacks show."""
    if node.end_lineno is None or node.end_lineno == node.lineno:
        return node
    position = placed(ast.Constant(None), node)
    position.lineno = node.end_lineno
    position.col_offset = max(0, (node.end_col_offset or 0) - len(node.attr))
    return position


class ExpressionRewriter(SiteTable):
    """The part of the rewriter that deals with expressions."""

    _calls_seen = 0

    def expression(self, node: ast.expr) -> ast.expr:
        """Return the rewritten expression."""
        rewritten: ast.expr = self.visit(node)
        return rewritten

    def test(self, node: ast.expr, kind: Kind) -> ast.expr:
        """Rewrite an expression of which only the truth is used."""
        if is_constant(node):
            return node
        site = self.site(kind, node)
        value: ast.expr
        if isinstance(node, ast.BoolOp):
            node.values = [self.test(operand, "Condition") for operand in node.values]
            value = node
        elif isinstance(node, ast.Compare):
            if len(node.ops) == 1:
                left = self.expression(node.left)
                ((inner, relation, right),) = self._links(node)
                return hook("test_comparison", node, site, inner, relation, left, right)
            value = self._comparison(node, is_tested=True)
        else:
            value = self.expression(node)
        return hook("truth", node, site, value)

    def message(self, node: ast.expr) -> ast.expr:
        """Rewrite an expression that is only shown, so that formatting it records nothing."""
        if isinstance(node, ast.JoinedStr):
            return self._fields_only(node)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod) and _is_text(node.left):
            node.right = self.expression(node.right)
            return node
        return self.expression(node)

    def _fields_only(self, node: ast.expr) -> ast.expr:
        for part in getattr(node, "values", ()):
            if not isinstance(part, ast.Constant):
                part.value = self.expression(part.value)
                part.format_spec = part.format_spec and self._fields_only(part.format_spec)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        return hook("release", node, self._held(node))

    def _held(self, node: ast.expr) -> ast.expr:
        if not isinstance(node, ast.BoolOp):
            return self.expression(node)
        *tested, last = node.values
        node.values = [
            value
            if is_constant(value)
            else hook("hold", value, self.site("Condition", value), self._held(value))
            for value in tested
        ]
        node.values.append(self._held(last))
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        node.test = self.test(node.test, "Condition")
        node.body, node.orelse = self.expression(node.body), self.expression(node.orelse)
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        if is_constant(node):
            return node
        if isinstance(node.op, ast.Not):
            node.operand = self.test(node.operand, "Condition")
            return node
        site = self.site("Operation", node)
        return hook("unary", node, site, _UNARY.index(type(node.op)), self.expression(node.operand))

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        left, right = self.expression(node.left), self.expression(node.right)
        return hook("binary", node, self.site("Arithmetic", node), BINARY.index(type(node.op)), left, right)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        return self._comparison(node, is_tested=False)

    def _links(self, node: ast.Compare) -> list[tuple[int, int, ast.expr]]:
        return [
            (self.site("Comparison", node), _RELATIONS.index(type(op)), self.expression(right))
            for op, right in zip(node.ops, node.comparators, strict=True)
        ]

    def _comparison(self, node: ast.Compare, is_tested: bool) -> ast.expr:
        left, links = self.expression(node.left), self._links(node)
        if len(links) == 1:
            site, relation, right = links[0]
            return hook("compare", node, site, relation, left, right)
        node.left = hook("operand", node, 0, 0, False, left)
        node.ops = [ast.Lt() for _ in links]
        node.comparators = [hook("operand", node, site, op, is_tested, right) for site, op, right in links]
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        if isinstance(node.ctx, ast.Load):
            return self.attribute("attribute", node)
        node.value = self.expression(node.value)
        return node

    def attribute(self, name: str, node: ast.Attribute, *more: ast.expr) -> ast.expr:
        """Return a call of a hook that reads the attribute."""
        owner, position = self.expression(node.value), name_position(node)
        return hook(name, position, self.site("Operation", position), owner, self.mangled(node.attr), *more)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        if isinstance(node.ctx, ast.Load):
            return self.item("item", node)
        node.value = hook("container", node, self.site("Operation", node), self.expression(node.value))
        node.slice = self.expression(node.slice)
        return node

    def item(self, name: str, node: ast.Subscript) -> ast.expr:
        """Return a call of a hook that reads the item. The compiler accepts a slice as an argument."""
        container, key = self.expression(node.value), self.expression(node.slice)
        return hook(name, node, self.site("Operation", node), container, key)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        return self.call(node, shows_arguments=isinstance(node.func, ast.Name) and node.func.id == "print")

    def call(self, node: ast.Call, shows_arguments: bool) -> ast.expr:
        """Rewrite `f(x)` as `hook(f)(x)`, so that the call is still made from this frame."""
        # A function's variables and constants can be read twice, so that the hook sees them too.
        are_simple = all(is_constant(it) or isinstance(it, ast.Name) for it in node.args)
        is_shown = are_simple and not node.keywords and self.routine is not None
        suffix, shown = ("_for", node.args) if is_shown else ("", [])
        if isinstance(node.func, ast.Attribute):
            position = name_position(node.func)
            node.func = self.attribute(f"method{suffix}", node.func, *shown)
            if position.lineno != node.lineno:
                node.lineno, node.col_offset = position.lineno, position.col_offset
        else:
            callee = self.expression(node.func)
            node.func = hook(f"callee{suffix}", node, self.site("Operation", node), callee, *shown)
        site = self.first_site + len(self.sites) - 1
        calls_before = self._calls_seen
        node.args = [(self.message if shows_arguments else self.expression)(value) for value in node.args]
        for keyword in node.keywords:
            keyword.value = self.expression(keyword.value)
            if keyword.arg is None:
                keyword.value = hook("spread_mapping", node, site, keyword.value)
        if self._calls_seen != calls_before or node.end_lineno != node.lineno:
            _return_to(site, node)
        self._calls_seen += 1
        return node

    def visit_Starred(self, node: ast.Starred) -> ast.expr:
        node.value = self.expression(node.value)
        if isinstance(node.ctx, ast.Load):
            node.value = hook("spread", node, self.site("Operation", node), node.value)
        return node

    def visit_YieldFrom(self, node: ast.YieldFrom) -> ast.expr:
        node.value = hook("iterate", node, self.site("Operation", node), self.expression(node.value))
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        self.defaults(node.args)
        node.body = self.expression(node.body)
        if self.counted:
            node.body = placed(ast.BoolOp(ast.Or(), [hook("spend", node.body), node.body]), node.body)
        return node

    def defaults(self, parameters: ast.arguments) -> None:
        """Rewrite the defaults of parameters, and leave their annotations alone."""
        parameters.defaults = [self.expression(value) for value in parameters.defaults]
        parameters.kw_defaults = [value and self.expression(value) for value in parameters.kw_defaults]

    def visit_comprehension(self, node: ast.comprehension) -> ast.comprehension:
        origin = node.iter
        site = self.site("Operation", origin)
        node.iter = self.expression(origin)
        if not node.is_async:
            node.iter = hook("comprehend", origin, site, node.iter, layout(node.target))
        node.target = self.expression(node.target)
        node.ifs = [self.test(condition, "Condition") for condition in node.ifs]
        if self.counted:
            node.ifs.insert(0, hook("turn", origin, site, None, None))
        return node

    def visit_Set(self, node: ast.Set) -> ast.expr:
        if all(map(is_constant, node.elts)):
            return node
        return self._collect("make_set", ast.List(node.elts, ast.Load()), node)

    def visit_SetComp(self, node: ast.SetComp) -> ast.expr:
        return self._collect("make_set", ast.ListComp(node.elt, node.generators), node)

    def visit_DictComp(self, node: ast.DictComp) -> ast.expr:
        return self._collect("make_dict", ast.ListComp(_pair(node.key, node.value), node.generators), node)

    def visit_Dict(self, node: ast.Dict) -> ast.expr:
        if all(map(is_constant, node.keys)):
            node.values = [self.expression(value) for value in node.values]
            return node
        site = self.site("Operation", node)
        entries: list[ast.expr] = []
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                mapping = hook("spread_mapping", value, site, self.expression(value))
                entries.append(placed(ast.Dict([None], [mapping]), node))
            else:
                entries.append(self.expression(_pair(key, value)))
        return hook("make_dict", node, site, placed(ast.List(entries, ast.Load()), node))

    def _collect(self, name: str, items: ast.expr, origin: ast.expr) -> ast.expr:
        """Build a set or a dictionary through the runtime, as which keys are equal is a decision."""
        return hook(name, origin, self.site("Operation", origin), self.expression(placed(items, origin)))

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        if all(map(is_constant, node.values)):
            return node
        return hook("join", node, self.site("Operation", node), *map(self.expression, node.values))

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        value = self.expression(node.value)
        spec = self.expression(node.format_spec) if node.format_spec else constant(None, node)
        return hook("field", node, self.site("Operation", node), value, max(node.conversion, 0), spec)

    def visit_TemplateStr(self, node: ast.expr) -> ast.expr:
        return self._fields_only(node)


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _pair(key: ast.expr, value: ast.expr) -> ast.expr:
    return placed(ast.Tuple([key, value], ast.Load()), key)


def _return_to(site: int, call: ast.Call) -> None:
    """Make the call's site current again once its last argument has been evaluated."""
    if call.keywords:
        call.keywords[-1].value = hook("at", call, site, call.keywords[-1].value)
    elif call.args and isinstance(last := call.args[-1], ast.Starred):
        last.value = hook("at", call, site, last.value)
    elif call.args:
        call.args[-1] = hook("at", call, site, call.args[-1])

"""Rewrites statements, and places the probes that count them."""

from __future__ import annotations

import ast

from . import patterns
from .expressions import BINARY, ExpressionRewriter, layout
from .sites import Routine, hook, placed, run

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_Loop = ast.For | ast.AsyncFor | ast.While


class Rewriter(ExpressionRewriter):
    """Rewrites one module."""

    def __init__(self, first_site: int, counted: bool, live_lines: set[int]) -> None:
        super().__init__(first_site, counted)
        self._live_lines = live_lines
        self._classes: list[str] = []
        self._statement_site = 0

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        """Return the rewritten statements, each after its probe."""
        rewritten: list[ast.stmt] = []
        for statement in statements:
            if self._is_live(statement):
                rewritten += self._probes(statement)
                statement = self.visit(statement)
            rewritten.append(statement)
        return rewritten

    def _is_live(self, node: ast.stmt | ast.excepthandler | ast.pattern) -> bool:
        lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
        return not isinstance(node, ast.Global | ast.Nonlocal) and not self._live_lines.isdisjoint(lines)

    def _probes(self, statement: ast.stmt) -> list[ast.stmt]:
        if not self.counted:
            return []
        decorators = statement.decorator_list if isinstance(statement, _Definition) else []
        probes = [run("statement", line, self.site("Statement", line)) for line in decorators]
        self._statement_site = self.site("Statement", statement)
        name = "begin_loop" if isinstance(statement, _Loop) else "statement"
        return [*probes, run(name, statement, self._statement_site)]

    def _body(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        """Rewrite the body of a scope, whose docstring and `__future__` imports must stay first."""
        start = int(bool(statements) and _is_docstring(statements[0]))
        end = start
        while end < len(statements) and _is_future_import(statements[end]):
            end += 1
        probes = [probe for statement in statements[start:end] for probe in self._probes(statement)]
        return statements[:end] + probes + self.block(statements[end:])

    def visit_Module(self, node: ast.Module) -> ast.Module:
        node.body = self._body(node.body)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.stmt:
        first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
        node.decorator_list = [self.expression(decorator) for decorator in node.decorator_list]
        self.defaults(node.args)
        outer = self.routine
        if outer is None:
            self.routine = len(self.routines)
            self.routines.append(Routine(".".join([*self._classes, node.name]), first_line, node.lineno))
        node.body = self._body(node.body)
        self.routine = outer
        return node

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.stmt:
        return self.visit_FunctionDef(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        node.decorator_list = [self.expression(decorator) for decorator in node.decorator_list]
        # With type parameters, the bases have rules of their own for private names.
        if not getattr(node, "type_params", None):
            node.bases = [self.expression(base) for base in node.bases]
            node.keywords = [self.visit(keyword) for keyword in node.keywords]
        outer, self.class_name = self.class_name, node.name
        self._classes.append(node.name)
        node.body = self._body(node.body)
        self._classes.pop()
        self.class_name = outer
        return node

    def visit_TypeAlias(self, node: ast.stmt) -> ast.stmt:
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        if len(node.targets) == 1 and isinstance(item := node.targets[0], ast.Subscript):
            value, site = self.expression(node.value), self.site("Operation", item)
            return run("store", item, site, value, self.expression(item.value), self.expression(item.slice))
        layouts = [layout(target) for target in node.targets]
        source, node.value = node.value, self.expression(node.value)
        for parts in layouts:
            if isinstance(parts, tuple) and not _pairs_off(parts, source):
                name = "unpack" if len(layouts) == 1 else "unpack_unseen"
                node.value = hook(name, node, self.site("Operation", node), node.value, parts)
        node.targets = [self.expression(target) for target in node.targets]
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        if node.value is not None:
            node.value = self.expression(node.value)
            node.target = self.visit(node.target)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        site, op, target = self.site("Arithmetic", node), BINARY.index(type(node.op)), node.target
        if isinstance(target, ast.Name):
            current = placed(ast.Name(target.id, ast.Load()), target)
            value = hook("in_place", node, site, op, current, self.expression(node.value))
            return placed(ast.Assign([target], value), node)
        if isinstance(target, ast.Attribute):
            place = self.attribute("attribute_place", target)
        else:
            place = self.item("item_place", target)
        return run("update", node, site, op, place, self.expression(node.value))

    def visit_If(self, node: ast.If) -> ast.stmt:
        node.test = self._decision(node)
        node.body, node.orelse = self.block(node.body), self.block(node.orelse)
        return node

    def visit_While(self, node: ast.While) -> ast.stmt:
        loop = self._statement_site
        node.test = self._decision(node)
        node.body, node.orelse = self._turn(node, loop, None, self.block(node.body)), self.block(node.orelse)
        return node

    def _decision(self, node: ast.If | ast.While) -> ast.expr:
        """Rewrite the test, with its branch on the statement's first line."""
        position = len(self.sites)
        test = self.test(node.test, "Branch")
        if len(self.sites) > position:
            self.sites[position] = self.sites[position]._replace(line=node.lineno)
        return test

    def visit_For(self, node: ast.For | ast.AsyncFor) -> ast.stmt:
        loop, site, notes = self._statement_site, self.site("Branch", node), []
        node.iter = self.expression(node.iter)
        if isinstance(node, ast.For):
            node.iter = hook("loop_over", node.iter, site, node.iter, layout(node.target))
        else:
            notes = self._unseen_unpacking(node.target)
        node.target = self.expression(node.target)
        node.body = self._turn(node, loop, site, notes + self.block(node.body))
        node.orelse = [run("outcome", node, site, False), *self.block(node.orelse)]
        return node

    def visit_AsyncFor(self, node: ast.AsyncFor) -> ast.stmt:
        return self.visit_For(node)

    def _turn(self, node: ast.stmt, loop: int, branch: int | None, body: list[ast.stmt]) -> list[ast.stmt]:
        """Return a loop's body after the probes of a turn. They share a call, which is their main cost."""
        if not self.counted:
            return body if branch is None else [run("outcome", node, branch, True), *body]
        match body[0]:
            case ast.Expr(ast.Call(ast.Name("__pathcomb_statement__"), [first])):
                return [run("turn", node, loop, branch, first), *body[1:]]
        return [run("turn", node, loop, branch, None), *body]

    def visit_With(self, node: ast.With | ast.AsyncWith) -> ast.stmt:
        notes = [note for item in node.items for note in self._unseen_unpacking(item.optional_vars)]
        node.items = [self.visit(item) for item in node.items]
        node.body = notes + self.block(node.body)
        return node

    def _unseen_unpacking(self, target: ast.expr | None) -> list[ast.stmt]:
        """Report the variables of a target that the interpreter fills where no hook can come between."""
        if not isinstance(target, ast.Tuple | ast.List):
            return []
        names = [
            placed(ast.Name(part.id, ast.Load()), part)
            for part in ast.walk(target)
            if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
        ]
        return [run("unpacked", target, self.site("Operation", target), *names)]

    def visit_AsyncWith(self, node: ast.AsyncWith) -> ast.stmt:
        return self.visit_With(node)

    def visit_Try(self, node: ast.Try) -> ast.stmt:
        node.body = self.block(node.body)
        node.handlers = [
            self.visit(handler) if self._is_live(handler) else handler for handler in node.handlers
        ]
        node.orelse, node.finalbody = self.block(node.orelse), self.block(node.finalbody)
        return node

    def visit_TryStar(self, node: ast.Try) -> ast.stmt:
        return self.visit_Try(node)

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.ExceptHandler:
        probes = []
        node.type = node.type and self.expression(node.type)
        if self.counted and node.type:
            node.type = hook("handler", node, self.site("Statement", node), node.type)
        elif self.counted:
            probes.append(run("statement", node, self.site("Statement", node)))
        node.body = probes + self.block(node.body)
        return node

    def visit_Raise(self, node: ast.Raise) -> ast.stmt:
        if isinstance(node.exc, ast.Call):
            node.exc = self.call(node.exc, shows_arguments=True)
        else:
            node.exc = node.exc and self.expression(node.exc)
        node.cause = node.cause and self.expression(node.cause)
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        node.test = self.test(node.test, "Condition")
        node.msg = node.msg and self.message(node.msg)
        return node

    def visit_Match(self, node: ast.Match) -> ast.stmt:
        node.subject = hook("matched", node.subject, self.expression(node.subject))
        cases: list[ast.match_case] = []
        missed: list[ast.expr] = []
        for case in node.cases:
            pattern, effects, missed = case.pattern, missed, []
            if self.counted:
                effects.append(hook("statement", pattern, self.site("Statement", pattern)))
            taken = []
            if case.guard is not None or not patterns.is_irrefutable(pattern):
                site = self.site("Branch", pattern)
                effects.append(patterns.recording(site, case))
                taken.append(run("outcome", pattern, site, True))
                missed.append(hook("outcome", pattern, site, False))
            case.guard = case.guard and self.test(case.guard, "Condition")
            case.body = taken + self.block(case.body)
            cases += [patterns.passing_case(pattern, effects), case]
        if missed:
            cases.append(patterns.passing_case(node.cases[-1].pattern, missed))
        node.cases = cases
        return node


def _is_docstring(node: ast.stmt) -> bool:
    return (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and type(node.value.value) is str
    )


def _is_future_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and node.module == "__future__" and not node.level


def _pairs_off(parts: tuple[object, ...], value: ast.expr) -> bool:
    """Return whether plain targets each get one item of a display, as in `a, b = b, a`."""
    return (
        isinstance(value, ast.Tuple | ast.List)
        and all(part is None for part in parts)
        and not any(isinstance(item, ast.Starred) for item in value.elts)
    )

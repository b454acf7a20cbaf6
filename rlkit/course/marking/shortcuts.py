"""Find the course's own cells that no verdict can depend on, such as most of its training.

Only cells that are the course's, unchanged, are ever left out. They reach the rest of a notebook
through its global names and through files in my_work, and in no other way. Anything that cannot
be followed by name has the whole notebook run.
"""

import ast
import re
import symtable
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from IPython.core.inputtransformer2 import TransformerManager

from rlkit.course.marking.script import INSTALLS, Step, check_line

LIBRARIES = {"gymnasium", "matplotlib", "numpy", "pandas", "rlkit", "torch", "tqdm"}
LIBRARIES |= sys.stdlib_module_names
HARMLESS = re.compile(r"^%(matplotlib|config|load_ext|autoreload)\b.*", re.MULTILINE)
INDIRECT_NAMES = re.compile(r"globals|locals|vars|dir|eval|exec|get_ipython|setattr|In|Out|_+\d+")
INDIRECT_TEXT = re.compile(
    r"my_work|import \*|__main__|__globals__|sys\.modules|\binspect\b|glob\(|listdir|iterdir"
    r"|(\.|manual_)seed\(|(?<![\w'\"])_{1,3}(?=[.\[)]|[ \t]*$)",
    re.MULTILINE,
)
PARSING = threading.Lock()


@dataclass
class _Names:
    """The global names in some code."""

    used: set[str] = field(default_factory=set)  # read or bound
    bound: set[str] = field(default_factory=set)
    stateful: set[str] = field(default_factory=set)  # of things that using them might change
    functions: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))


def signature(source: str) -> str:
    """What a cell does, apart from its comments and what it claims about its results."""
    try:
        tree = _parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return source
    claims = ("assert ", "claim(")
    lines = [ast.unparse(statement) for statement in tree.body]
    return "\n".join(line for line in lines if not line.startswith(claims))


def needed(steps: list[Step], ours: set[str], exercises: list[str]) -> list[Step]:
    """The steps that a verdict could depend on. `ours` has the signatures of the course's cells."""
    try:
        cells = [_read(step) for step in steps]
        optional = [not step.checks and signature(step.source) in ours for step in steps]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return steps
    for step, cell, may_go in zip(steps, cells, optional, strict=True):
        indirect = INDIRECT_TEXT.search(step.source)
        if not may_go and (indirect or any(map(INDIRECT_NAMES.fullmatch, cell.used))):
            return steps

    # To call a function is to use the names in it.
    functions: dict[str, set[str]] = defaultdict(set)
    for cell in cells:
        for name, inside in cell.functions.items():
            functions[name] |= inside
    stateful = set().union(*(cell.stateful for cell in cells))
    uses = [_reach(cell.used, functions) for cell in cells]

    # Things that have met in a cell may share state from then on, as after `b = a`.
    groups: list[set[str]] = []
    touches = []
    for used in uses:
        group = (used & stateful).union(*(other for other in groups if other & used))
        groups = [other for other in groups if not other & used] + [group]
        touches.append(group)

    kept, wanted = [], set[str]()
    for i in reversed(range(len(steps))):
        if not optional[i] or wanted & (cells[i].bound | touches[i]):
            kept.append(steps[i])
            wanted |= uses[i]
        if re.search(r"\bcheck\(", steps[i].source) and not steps[i].checks:
            wanted |= _reach(exercises, functions)
    if any("my_work" in step.source for step in kept):  # one cell may read what another wrote
        return steps
    return kept[::-1]


def _parse(source: str) -> ast.Module:
    # Hand-ins are marked in threads, and two parses at once can raise SystemError in Python 3.11.
    with PARSING:
        return ast.parse(source)


def _reach(names: Iterable[str], functions: dict[str, set[str]]) -> set[str]:
    found, waiting = set(), list(names)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += functions.get(name, ())
    return found


def _read(step: Step) -> _Names:
    source = HARMLESS.sub("", INSTALLS.sub(r"\1pass", step.source))
    for name in step.checks:
        source = check_line(name).sub(rf"\1{name}", source)
    names = _Names(used=set(step.checks))
    try:
        tree = _parse(TransformerManager().transform_cell(source))
    except SyntaxError:
        return names  # no line of such a cell runs
    for statement in tree.body:
        used, bound = _globals(symtable.symtable(ast.unparse(statement), "cell", "exec"))
        names.used |= used
        names.bound |= bound
        names.stateful |= used & _altered(statement)
        if isinstance(statement, ast.FunctionDef):
            names.functions[statement.name] |= used
            if _keeps_nothing(statement):
                bound.discard(statement.name)
        elif _is_library(statement) or _is_constant(statement):
            bound.clear()
        else:  # a lambda or a class looks its names up later, too
            for name in bound:
                names.functions[name] |= used
        names.stateful |= bound
    return names


def _globals(table: symtable.SymbolTable, top: bool = True) -> tuple[set[str], set[str]]:
    symbols = [symbol for symbol in table.get_symbols() if top or symbol.is_global()]
    used = {symbol.get_name() for symbol in symbols}
    bound = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    for child in table.get_children():
        more_used, more_bound = _globals(child, top=False)
        used, bound = used | more_used, bound | more_bound
    return used, bound


def _altered(statement: ast.stmt) -> set[str]:
    """The names in targets such as `f.calls` and `table[key]`."""
    found = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            found |= {name.id for name in ast.walk(node.value) if isinstance(name, ast.Name)}
    return found


def _keeps_nothing(function: ast.FunctionDef) -> bool:
    defaults = [*function.args.defaults, *filter(None, function.args.kw_defaults)]
    return not function.decorator_list and all(isinstance(d, ast.Constant) for d in defaults)


def _is_library(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Import):
        return all(alias.name.split(".")[0] in LIBRARIES for alias in statement.names)
    if isinstance(statement, ast.ImportFrom):
        return (statement.module or "").split(".")[0] in LIBRARIES
    return False


def _is_constant(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant)

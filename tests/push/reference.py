"""A plain Push interpreter over Python values, written from the language's description.

Code is nested tuples. An atom is an instruction's name, or a Literal.
"""

import json
import math
import re
from collections import defaultdict
from decimal import Decimal
from typing import Any, NamedTuple

BIG = 10**12
ELEMENTS = {"string": "char"} | {
    f"vector_{each}": each for each in ("integer", "float", "boolean", "string")
}
TYPES = ["integer", "float", "boolean", "char", "exec", "code", *ELEMENTS]
SPACES = " \t\n"


class Literal(NamedTuple):
    type: str
    value: Any


class Skip(Exception):
    """The instruction changes nothing."""


def is_list(code):
    return type(code) is tuple


def as_list(code):
    return code if is_list(code) else (code,)


def subtrees(code):
    return [code, *(each for part in code for each in subtrees(part))] if is_list(code) else [code]


def replaced(code, point, new):
    if point == 0:
        return new
    point -= 1
    for at, part in enumerate(code):
        if point < len(subtrees(part)):
            return (*code[:at], replaced(part, point, new), *code[at + 1 :])
        point -= len(subtrees(part))
    raise IndexError(point)


def spell(code):
    if is_list(code):
        return f"({' '.join(map(spell, code))})"
    if isinstance(code, str):
        return code
    kind, value = code
    if kind == "string":
        return json.dumps(value, ensure_ascii=False)
    if kind in ELEMENTS:
        members = " ".join(spell(Literal(ELEMENTS[kind], each)) for each in value)
        return f"[{members}]" if value or kind == "vector_integer" else f"empty_{kind}"
    if kind == "char":
        names = {" ": "space", "\n": "newline", "\t": "tab", "\r": "return"}
        return "\\" + names.get(value, value if value.isprintable() else f"u{ord(value):04x}")
    return str(value).lower()


def need(condition, value=None):
    if not condition:
        raise Skip
    return value


def quotient(a, b):
    need(b)
    return a / b if isinstance(a, float) else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def integer(value):
    return Literal("integer", value)


def like(items, members):
    return "".join(members) if isinstance(items, str) else tuple(members)


def java_float(value, decimals=30):
    """With at most 15 digits."""
    number = Decimal(f"{value:.14e}")
    number = round(number, decimals) if -number.as_tuple().exponent > decimals else number
    power = number.adjusted() if number and not Decimal("0.001") <= abs(number) < 10**7 else 0
    digits = f"{number.scaleb(-power).normalize():f}" if number else "0"
    return digits + ".0" * ("." not in digits) + f"E{power}" * bool(power)


def printed(kind, value, decimals=30):
    if kind.startswith("vector"):
        form = '"{}"' if kind == "vector_string" else "{}"
        return f"[{' '.join(form.format(printed(ELEMENTS[kind], each)) for each in value)}]"
    if kind == "float":
        return java_float(value, decimals)
    return str(value).lower() if kind == "boolean" else str(value)


def replaced_first(items, old, new):
    at = items.index(old) if old in items else None
    return like(items, [new if place == at else x for place, x in enumerate(items)])


def or_zero(function, *arguments):
    try:
        return float(function(*arguments))
    except ValueError:
        return 0.0


def power(base, exponent):
    if base in (0, 1):
        return base
    if exponent > 40 and abs(base) >= 2:
        return -1e14 if base < 0 and exponent % 2 else 1e14
    if exponent < (0 if isinstance(base, int) else -40):
        return 0
    try:
        return max(min(or_zero(math.pow, base, exponent), 1e14), -1e14)
    except OverflowError:
        return -1e14 if base < 0 and exponent % 2 else 1e14


def rules():
    """By name: the types taken, deepest first, and a function that gives (type, value) pairs."""
    table = {}

    def rule(name, takes, gives, function):
        table[name] = takes.split(), lambda *taken: [(gives, function(*taken))]

    def general(name, takes, function):
        table[name] = takes.split(), function

    for t in TYPES:
        general(f"{t}_pop", t, lambda a: [])
        general(f"{t}_dup", t, lambda a, t=t: [(t, a), (t, a)])
        general(f"{t}_swap", f"{t} {t}", lambda a, b, t=t: [(t, b), (t, a)])
        general(f"{t}_rot", f"{t} {t} {t}", lambda a, b, c, t=t: [(t, b), (t, c), (t, a)])
        rule(f"{t}_eq", f"{t} {t}", "boolean", lambda a, b: a == b)
    for t, cast in (("integer", int), ("float", float)):
        for name, function in {
            "add": lambda a, b: a + b,
            "sub": lambda a, b: a - b,
            "mult": lambda a, b: a * b,
            "div": quotient,
            "mod": lambda a, b: a % need(b, b),
            "min": min,
            "max": max,
        }.items():
            rule(f"{t}_{name}", f"{t} {t}", t, function)
        for name, method in {"lt": "lt", "gt": "gt", "lte": "le", "gte": "ge"}.items():
            rule(f"{t}_{name}", f"{t} {t}", "boolean", getattr(cast, f"__{method}__"))
        for name, function in {"inc": lambda a: a + 1, "dec": lambda a: a - 1, "abs": abs}.items():
            rule(f"{t}_{name}", t, t, function)
        rule(f"{t}_fromboolean", "boolean", t, cast)
        rule(f"boolean_from{t}", t, "boolean", bool)
    rule("integer_fromfloat", "float", "integer", int)
    rule("float_frominteger", "integer", "float", float)
    for name in ("sin", "cos", "tan"):
        rule(f"float_{name}", "float", "float", getattr(math, name))
    functions = {"sqrt": math.sqrt, "square": lambda a: a * a, "floor": math.floor}
    functions |= {"ceiling": math.ceil, "arcsin": math.asin, "arccos": math.acos}
    functions |= {"arctan": math.atan, "log10": lambda a: math.log10(a) if a else -1e99}
    functions |= {"log2": lambda a: math.log(a) / math.log(2) if a else -1e99}
    for name, function in functions.items():
        rule(f"float_{name}", "float", "float", lambda a, f=function: or_zero(f, a))
    for t, cast in ("integer", int), ("float", float):
        rule(f"{t}_negate", t, t, lambda a: -a)
        rule(f"{t}_pow", f"{t} {t}", t, lambda a, b, cast=cast: cast(power(a, b)))
    rule("float_abssqrt", "float", "float", lambda a: math.sqrt(abs(a)))
    rule("float_safediv", "float float", "float", lambda a, b: a / b if b else 1.0)
    rule("boolean_not", "boolean", "boolean", lambda a: not a)
    gates = {"and": "0001", "or": "0111", "xor": "0110", "nand": "1110", "nor": "1000"}
    gates |= {"invert_first_then_and": "0010", "invert_second_then_and": "0100"}
    for name, rows in gates.items():
        rule(
            f"boolean_{name}",
            "boolean boolean",
            "boolean",
            lambda a, b, r=rows: r[2 * a + b] == "1",
        )

    def run(*items):
        return [("exec", each) for each in reversed(items)]

    def range_call(t, first, last, body):
        tail = ("exec_do*range", body) if t == "exec" else ("code_quote", body, "code_do*range")
        return integer(first), integer(last), *tail

    def do_range(t, now, last, body):
        rest = [] if now == last else [range_call(t, now + (1 if now < last else -1), last, body)]
        return [("integer", now), *run(body), *[("new", each) for each in rest]][::-1]

    for t in ("exec", "code"):
        general(f"{t}_noop", "", list)
        general(f"{t}_do*range", f"integer integer {t}", lambda *taken, t=t: do_range(t, *taken))
        rule(
            f"{t}_do*count",
            f"integer {t}",
            "new",
            lambda n, body, t=t: need(n > 0, range_call(t, 0, n - 1, body)),
        )
        rule(
            f"{t}_do*times",
            f"integer {t}",
            "new",
            lambda n, body, t=t: need(
                n > 0, range_call(t, 0, n - 1, ("integer_pop", *as_list(body)))
            ),
        )
    rule("exec_if", "boolean exec exec", "exec", lambda test, b, a: a if test else b)
    rule("code_if", "boolean code code", "exec", lambda test, second, top: second if test else top)
    general("exec_when", "boolean exec", lambda test, a: run(a) if test else [])
    rule("exec_k", "exec exec", "exec", lambda b, a: a)
    general("exec_s", "exec exec exec", lambda c, b, a: [("new", (b, c)), *run(a, c)])
    general("exec_y", "exec", lambda a: [("new", ("exec_y", a)), *run(a)])
    general("exec_do*while", "exec", lambda a: run(a, "exec_while", a))
    rule("code_do*", "code", "exec", lambda a: a)
    general("code_do", "code", lambda a: [("code", a), *run(a, "code_pop")])
    rule("code_quote", "exec", "code", lambda a: a)
    for t in ("integer", "float", "boolean"):
        rule(f"code_from{t}", t, "code", lambda a, t=t: Literal(t, a))
    rule("code_car", "code", "code", lambda a: (as_list(a) or [()])[0])
    rule("code_cdr", "code", "code", lambda a: as_list(a)[1:])
    rule("code_cons", "code code", "new code", lambda a, b: (a, *as_list(b)))
    rule("code_list", "code code", "new code", lambda a, b: (a, b))
    rule("code_append", "code code", "new code", lambda a, b: as_list(b) + as_list(a))
    rule("code_length", "code", "integer", lambda a: len(as_list(a)))
    rule("code_size", "code", "integer", lambda a: len(subtrees(a)))
    rule("code_atom", "code", "boolean", lambda a: not is_list(a))
    rule("code_null", "code", "boolean", lambda a: a == ())
    rule("code_member", "code code", "boolean", lambda a, b: a in as_list(b))
    rule(
        "code_nth",
        "code integer",
        "code",
        lambda a, n: as_list(a)[abs(n) % need(a != (), len(as_list(a)))],
    )
    rule(
        "code_extract", "code integer", "code", lambda a, n: subtrees(a)[abs(n) % len(subtrees(a))]
    )
    general(
        "code_insert",
        "code code integer",
        lambda new, a, n: [
            ("new code" if (at := abs(n) % len(subtrees(a))) else "code", replaced(a, at, new))
        ],
    )

    def iterate(t, name, items, body):
        more = run(Literal(t, items[1:]), name, body) if len(items) > 1 else []
        return [*more, *run(body), (ELEMENTS[t], items[0])] if items else []

    for t, e in ELEMENTS.items():
        is_text = t == "string"
        char = "char" * is_text
        rule(f"{t}_length", t, "integer", len)
        rule(f"{t}_empty{'string' if is_text else 'vector'}", t, "boolean", lambda a: not a)
        rule(f"{t}_first", t, e, lambda a: need(a, a)[0])
        rule(f"{t}_last", t, e, lambda a: need(a, a)[-1])
        rule(f"{t}_nth", f"{t} integer", e, lambda a, n: a[n % need(a, len(a))])
        rule(f"{t}_rest", t, t, lambda a: a[1:])
        rule(f"{t}_butlast", t, t, lambda a: a[:-1])
        rule(f"{t}_take", f"{t} integer", t, lambda a, n: a[: max(n, 0)])
        rule(
            f"{t}_sub{'string' if is_text else 'vec'}",
            f"{t} integer integer",
            t,
            lambda a, i, j: a[max(i, 0) : max(j, 0)],
        )
        rule(f"{t}_concat", f"{t} {t}", t, lambda a, b: a + b)
        rule(f"{t}_conj{char}", f"{t} {e}", t, lambda a, b: like(a, [*a, b]))
        rule(
            f"{t}_set{char}",
            f"{t} {e} integer",
            t,
            lambda a, b, n: like(a, [b if at == n % len(a) else x for at, x in enumerate(a)]),
        )
        rule(f"{t}_reverse", t, t, lambda a: a[::-1])
        rule(f"{t}_indexof{char}", f"{t} {e}", "integer", lambda a, b: a.index(b) if b in a else -1)
        rule(f"{t}_contains{char}", f"{t} {e}", "boolean", lambda a, b: b in a)
        rule(f"{t}_occurrencesof{char}", f"{t} {e}", "integer", lambda a, b: a.count(b))
        rule(
            f"{t}_replace{char}",
            f"{t} {e} {e}",
            t,
            lambda a, old, new: like(a, [new if x == old else x for x in a]),
        )
        rule(f"{t}_replacefirst{char}", f"{t} {e} {e}", t, replaced_first)
        rule(f"{t}_remove{char}", f"{t} {e}", t, lambda a, b: like(a, [x for x in a if x != b]))
        general(
            "char_allfromstring" if is_text else f"{t}_pushall",
            t,
            lambda a, e=e: [(e, x) for x in a[::-1]],
        )
        name = "exec_string_iterate" if is_text else f"exec_do*{t}"
        general(name, f"{t} exec", lambda *taken, t=t, name=name: iterate(t, name, *taken))
    rule("char_iswhitespace", "char", "boolean", lambda c: c in SPACES)
    rule("char_isdigit", "char", "boolean", str.isdecimal)
    rule("char_isletter", "char", "boolean", str.isalpha)
    rule("char_isasciidigit", "char", "boolean", lambda c: c.isascii() and c.isdigit())
    rule("char_isasciiletter", "char", "boolean", lambda c: c.isascii() and c.isalpha())
    rule("char_uppercase", "char", "char", lambda c: c.upper() if c.isascii() else c)
    rule("char_lowercase", "char", "char", lambda c: c.lower() if c.isascii() else c)
    for t, cast in (("integer", int), ("float", float)):
        rule(f"char_from{t}", t, "char", lambda n: chr(int(n) % 128))
        rule(f"{t}_fromchar", "char", t, lambda c, cast=cast: cast(ord(c)))
    for t in ("integer", "float", "boolean", "char"):
        rule(f"string_from{t}", t, "string", lambda a, t=t: printed(t, a))
    for t in set(TYPES) - {"exec", "code"}:
        rule(f"print_{t}", t, "output", lambda a, t=t: printed(t, a, 10))
    rule("print_newline", "", "output", lambda: "\n")

    def parsed(pattern, cast, text):
        return cast(need(re.fullmatch(pattern, text, re.ASCII), text))

    def java_integer(text):
        return need(-(2**63) <= (number := parsed(r"[-+]?\d+", int, text)) < 2**63, number)

    decimal = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
    rule("integer_fromstring", "string", "integer", java_integer)
    rule("integer_fromdigits", "string", "integer", lambda s: parsed(r"-?\d+", int, s))
    rule("float_fromstring", "string", "float", lambda s: parsed(decimal, float, s))
    for name, part in {
        "split": r"\S+",
        "splitblanks": "[^ \t\n]+",
        "parse_to_chars": "(?s).",
    }.items():
        general(
            f"string_{name}",
            "string",
            lambda s, part=part: [("string", each) for each in re.findall(part, s, re.ASCII)[::-1]],
        )
    rule("string_contains", "string string", "boolean", lambda a, b: b in a)
    rule("string_replace", "string string string", "string", str.replace)
    rule("string_replacefirst", "string string string", "string", lambda *a: str.replace(*a, 1))
    return table


RULES = rules()
WHOLE_STACK = [
    f"{t}_{name}"
    for t in TYPES
    for name in (
        "flush",
        "stackdepth",
        "empty",
        "yank",
        "yankdup",
        "shove",
        "dup_times",
        "dup_items",
    )
]


class Reference:
    def __init__(self, program, inputs, max_points, max_length, matching="next"):
        self.stacks, self.tags, self.steps = defaultdict(list, exec=[program]), {}, 0
        self.inputs, self.matching, self.printed = inputs, matching, ""
        self.max_points, self.max_length = max_points, max_length

    def run(self, limit):
        while self.stacks["exec"] and self.steps < limit:
            self.steps += 1
            code = self.stacks["exec"].pop()
            if is_list(code):
                self.stacks["exec"] += code[::-1]
            elif isinstance(code := self.inputs.get(code, code), Literal):
                self.stacks[code.type].append(code.value)
            else:
                before = {name: stack.copy() for name, stack in self.stacks.items()}
                try:
                    self.execute(code)
                except Skip:
                    self.stacks = defaultdict(list, before)
        return self

    def take(self, kind):
        return need(self.stacks[kind], self.stacks[kind]).pop()

    def give(self, kind, value):
        if kind == "output":
            self.printed += need(len(self.printed + value) <= self.max_length, value)
            return
        if kind.startswith("new"):
            need(len(subtrees(value)) <= self.max_points)
            kind = "exec" if kind == "new" else "code"
        if kind in ("integer", "float"):
            value = type(value)(max(min(value, BIG), -BIG))
            value = value if abs(value) >= 1e-10 else type(value)(0)
        need(kind not in ELEMENTS or len(value) <= self.max_length)
        self.stacks[kind].append(value)

    def execute(self, name):
        if name in RULES:
            takes, function = RULES[name]
            for kind, value in function(*[self.take(each) for each in takes[::-1]][::-1]):
                self.give(kind, value)
        elif name in WHOLE_STACK:
            self.rearrange(*re.fullmatch(r"(.+?)_((?:dup_)?[a-z]+)", name).groups())
        elif name == "exec_while":
            body = self.take("exec")
            if self.stacks["boolean"] and self.take("boolean"):
                self.stacks["exec"] += [body, name, body]
        else:
            operation, tag = name.rsplit("_", 1)
            self.use_tag(operation, int(tag))

    def rearrange(self, kind, operation):
        stack = self.stacks[kind]
        if operation == "flush":
            stack.clear()
        elif operation == "dup_times":
            count, value = self.take("integer"), self.take(kind)
            stack += [value] * min(count, self.max_points - len(stack))
        elif operation == "dup_items":
            count = min(self.take("integer"), self.max_points - len(stack))
            stack += stack[-count:] if count > 0 else []
        elif operation in ("stackdepth", "empty"):
            self.give(
                *(("boolean", not stack) if operation == "empty" else ("integer", len(stack)))
            )
        else:
            index = max(self.take("integer"), 0)
            at = max(need(stack, len(stack)) - 1 - index, 0)
            if operation == "shove":
                stack.insert(at, stack.pop())
            else:
                stack.append(stack.pop(at) if operation == "yank" else stack[at])

    def use_tag(self, operation, tag):
        if operation.startswith("tag_"):
            kind = operation.removeprefix("tag_")
            value = self.take(kind)
            self.tags[tag] = value if kind in ("exec", "code") else Literal(kind, value)
            return
        need(tag in self.tags if self.matching == "exact" else self.tags)
        if self.matching == "nearest":
            tag = min(self.tags, key=lambda each: (abs(each - tag), -each))
        tag = min((each for each in self.tags if each >= tag), default=min(self.tags))
        if operation == "untag":
            del self.tags[tag]
        elif operation != "tagged_when" or self.take("boolean"):
            self.give("code" if operation == "tagged_code" else "exec", self.tags[tag])

    def shown(self):
        """As the library shows its stacks."""

        def plain(kind, value):
            if kind in ("exec", "code"):
                return spell(value)
            return list(value) if kind.startswith("vector") else value

        return {
            kind: [plain(kind, each) for each in stack[::-1]]
            for kind, stack in self.stacks.items()
            if stack
        }

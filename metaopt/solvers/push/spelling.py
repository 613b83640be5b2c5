"""Programs as text, in Clojush's spelling."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from metaopt.errors import InputError, located, locating, unknown
from metaopt.solvers.push.instructions import INSTRUCTIONS
from metaopt.solvers.push.language import Heap, Language, decoded, members
from metaopt.solvers.push.tasks import type_of
from metaopt.solvers.push.walk import Kind
from metaopt.solvers.push.words import (
    BOOLEAN,
    CHAR,
    ELEMENT_OF,
    EXEC,
    FLOAT,
    INTEGER,
    LIST,
    LITERAL,
    MAX_TAG,
    STRING,
    TYPES,
    item,
    number_of,
    opcode_of,
)

BY_OPCODE = {each.opcode: each for each in INSTRUCTIONS.values()}
PUBLIC_NAMES = frozenset(name for name in INSTRUCTIONS if " " not in name)
_TAGS = (Kind.TAGGING, Kind.TAGGED)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|;.*|\\(?:\w+|[^\n])|[()\[\]]|[^\s,()\[\]";]+|"')
_CHARS = {" ": "space", "\n": "newline", "\t": "tab", "\r": "return"}
_NAMED_CHARS = {name: char for char, name in _CHARS.items()}
# The Push3 specification's names, as in INTEGER.+
_SYMBOLS = {"+": "add", "-": "sub", "*": "mult", "/": "div", "%": "mod"}
_SYMBOLS |= {"<": "lt", ">": "gt", "=": "eq"}


def unknown_name(kind: str, name: str, others: Iterable[str]) -> InputError:
    """It suggests the nearest of the instructions and `others`. They are too many to list."""
    return InputError(unknown(kind, name, [*PUBLIC_NAMES, *others]).partition(" (known")[0])


class _Parser:
    def __init__(self, text: str, language: Language, heap: Heap) -> None:
        self._text, self._heap = text, heap
        self._ports = {name.lower(): word for name, word in language.ports.items()}
        if language.inputs:
            self._ports.setdefault("in", language.ports[language.inputs[0][0]])
        self.at = 0
        self.used: set[str] = set()
        self._tokens = self._read()

    def _read(self) -> Iterator[str]:
        for found in _TOKEN.finditer(self._text):
            self.at = found.start()
            if found[0][0] != ";":
                yield found[0]

    def program(self) -> int:
        open_lists: list[list[int]] = [[]]
        for token in self._tokens:
            if token == "(":
                open_lists.append([])
            elif token != ")":
                open_lists[-1].append(word := self._atom(token))
                self.used.add(BY_OPCODE[opcode_of(word)].name)
            elif len(open_lists) == 1:
                raise InputError("this ) closes nothing")
            else:
                items = open_lists.pop()
                open_lists[-1].append(self._heap.list_of(items))
        if len(open_lists) > 1:
            raise InputError("a ( is never closed")
        items = open_lists[0]
        return items[0] if len(items) == 1 else self._heap.list_of(items)

    def _atom(self, token: str) -> int:
        if token == "[":
            return self._vector()
        if token.lower() in self._ports:
            return self._ports[token.lower()]
        if literal := _literal(token):
            return self._heap.literal(*literal)
        stack, dot, operation = token.lower().partition(".")
        name = f"{stack}_{_SYMBOLS.get(operation, operation)}" if dot else stack
        if name in INSTRUCTIONS and INSTRUCTIONS[name].kind not in _TAGS:
            return INSTRUCTIONS[name].opcode
        tagger, _, tag = name.rpartition("_")
        if tagger in INSTRUCTIONS and INSTRUCTIONS[tagger].kind in _TAGS and tag.isdecimal():
            if len(tag) > 12 or int(tag) > MAX_TAG:
                raise InputError(f"a tag is at most {MAX_TAG:,}")
            return item(INSTRUCTIONS[tagger].opcode, int(tag))
        if name.startswith("empty_") and name.removeprefix("empty_") in TYPES[STRING + 1 :]:
            return self._heap.literal(TYPES.index(name.removeprefix("empty_")), [])
        raise unknown_name("instruction", token, self._ports)

    def _vector(self) -> int:
        values: list[Any] = []
        for token in self._tokens:
            if token == "]":
                kind = type_of(values) or "a mix"
                if kind not in TYPES:
                    raise InputError("a vector's members must have one type")
                return self._heap.literal(TYPES.index(kind), values)
            if not (literal := _literal(token)) or literal[0] == CHAR:
                raise InputError(f"a vector cannot hold {token[:40]!r}")
            values.append(literal[1])
        raise InputError("a [ is never closed")


def _literal(token: str) -> tuple[int, Any] | None:
    if token[0] == '"':
        try:
            return STRING, json.loads(token, strict=False)
        except ValueError:
            raise InputError(f"the string {token[:40]} is not closed, or has a bad \\") from None
    if token[0] == "\\":
        name = token[1:]
        char = chr(int(name[1:], 16)) if re.fullmatch("u[0-9a-fA-F]{4}", name) else None
        char = char or _NAMED_CHARS.get(name, name)
        if len(char) != 1:
            raise InputError(f"{token[:40]} is not a character")
        return CHAR, char
    if token.lower() in ("true", "false"):
        return BOOLEAN, token.lower() == "true"
    if re.fullmatch(r"[-+]?\d{1,30}N?", token, re.ASCII):
        return INTEGER, int(token.removesuffix("N"))
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", token, re.ASCII):
        return FLOAT, float(token)
    return None


def parse(text: str, language: Language, heap: Heap, source: object) -> tuple[int, set[str]]:
    """The program's word, and the instructions that it needs."""
    parser = _Parser(text, language, heap)
    with locating(source, lambda: text.count("\n", 0, parser.at) + 1):
        return parser.program(), parser.used


def parse_values(text: str, source: object) -> list[tuple[str, Any]]:
    """Literals, each with its type."""
    heap, values = Heap(), []
    for word in members(heap.words, parse(f"({text}\n)", Language(()), heap, source)[0]):
        if not LITERAL <= opcode_of(word) < LITERAL + len(TYPES):
            raise located(source, None, f"{spell(word, Language(()), heap.words)} is not a literal")
        stack, value = _value_of(word, heap.words)
        values.append((TYPES[stack], tuple(value) if isinstance(value, list) else value))
    return values


def _value_of(literal: int, heap: Sequence[int]) -> tuple[int, Any]:
    stack = opcode_of(literal) - LITERAL
    bare = literal if stack >= EXEC else number_of(literal)
    return stack, decoded(heap, stack, heap[bare] if stack == FLOAT else bare)


def renamed(text: str, names: Mapping[str, str]) -> str:
    """With other names for some instructions."""
    return _TOKEN.sub(lambda found: names.get(found[0].lower().replace(".", "_"), found[0]), text)


def spell_value(stack: int, value: Any) -> str:
    if stack == STRING:
        return json.dumps(value, ensure_ascii=False)
    if stack in ELEMENT_OF:
        if not value and ELEMENT_OF[stack] != INTEGER:  # [] alone has no type
            return f"empty_{TYPES[stack]}"
        return f"[{' '.join(spell_value(ELEMENT_OF[stack], each) for each in value)}]"
    if stack == CHAR:
        is_plain = value.isprintable() or ord(value) > 0xFFFF
        return "\\" + _CHARS.get(value, value if is_plain else f"u{ord(value):04x}")
    return str(value).lower()


def _spell_atom(word: int, ports: dict[int, str], heap: Sequence[int]) -> str:
    instruction = BY_OPCODE[opcode_of(word)]
    if instruction.kind == Kind.CONSTANT:
        return spell_value(*_value_of(word, heap))
    if instruction.kind in _TAGS:
        return f"{instruction.name}_{number_of(word)}"
    return ports.get(word, instruction.name)


def spell(word: int, language: Language, heap: Any) -> str:
    ports = {port: name for name, port in language.ports.items()}
    waiting: list[int | None] = [word]
    parts, space = [], ""
    while waiting:
        match waiting.pop():
            case None:
                parts.append(")")
                space = " "
            case int(code) if opcode_of(code) == LIST:
                parts.append(f"{space}(")
                waiting += [None, *reversed(members(heap, code))]
                space = ""
            case int(code):
                parts.append(space + _spell_atom(code, ports, heap))
                space = " "
    return "".join(parts)

"""Reading linear 0-1 programs: MPS and LP through HiGHS, and OPB."""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from metaopt.errors import InputError, located
from metaopt.kinds.bits.linear_model import LARGEST_SUM
from metaopt.problems.documents import Document

# For each of HiGHS's formats: a file's first line, one that comes later, and its last
_MARKS = {
    "mps": (r"(NAME|ROWS|OBJSENSE)\b", "COLUMNS", "ENDATA"),
    "lp": (r"(min|max)(imi[sz]e|imum)?\s", r"(subject\s+to|such\s+that|s\.?t|bin\w*)\b", "end"),
}
_OPB = r"\*\s*#variable|(min|max)\s*:\s*[-+\d].*;|[-+]?\d+[ *]*~?[a-z].*=\s*[-+]?\d+\s*;"
_TERM = re.compile(r"\s*([-+]?)\s*(\d*)\s*\*?\s*(~?)([A-Za-z_][^\s;+*~<>=-]*)")
_RELATION = re.compile(r"\s*([<>]?=)\s*([-+]?\d+)\s*")
_NAMES_SHOWN, _HEAD = 5, 1_000_000


def _start_of(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(rf"^[ \t]*({pattern})", text, re.IGNORECASE | re.MULTILINE)


def _format_of(document: Document) -> str | None:
    for suffix in reversed(document.suffixes):
        if suffix[1:] in (*_MARKS, "opb"):
            return suffix[1:]
    head = document.text[:_HEAD]
    for name, (first, later, _) in _MARKS.items():
        if _start_of(first, head) and _start_of(later, head):
            return name
    return "opb" if _start_of(_OPB, head) else None


def resembles(document: Document) -> bool:
    return _format_of(document) is not None


def read_arguments(document: Document) -> dict[str, Any]:
    """The keyword arguments of the file's `BinaryProgram`."""
    if (name := _format_of(document)) is None:
        raise located(document.path, 1, "this is not in the format MPS, LP or OPB")
    return _read_opb(document) if name == "opb" else _read_by_highs(document, name)


def _without_title(document: Document, name: str) -> str:
    """The text with its title blanked out, so that HiGHS's line numbers stay right."""
    text, (start, _, end) = document.text, _MARKS[name]
    if not _start_of(rf"{end}\s*$", text):
        cause = f"the line {end!r} is missing, so the file may have been cut short"
        raise located(document.path, text.rstrip().count("\n") + 1, cause)
    at = found.start() if (found := _start_of(start, text)) else 0
    return "\n" * text.count("\n", 0, at) + text[at:]


def _read_by_highs(document: Document, name: str) -> dict[str, Any]:
    import highspy
    from scipy.sparse import csc_array, eye_array

    highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    with tempfile.TemporaryDirectory() as folder:  # it reads only files, and goes by their suffix
        model, log = Path(folder) / f"model.{name}", Path(folder) / "log"
        model.write_text(_without_title(document, name), "utf-8")
        options = {"log_to_console": False, "log_file": str(log), "small_matrix_value": 1e-12}
        for option in options.items():
            highs.setOptionValue(*option)
        status = highs.readModel(str(model))
        highs.setOptionValue("log_file", "")
        _check_log(
            document.path,
            log.read_text("utf-8", "replace").replace(str(model), ""),
            status == highspy.HighsStatus.kError,
        )
    if highs.getHessianNumNz():
        raise located(document.path, None, "the objective is quadratic, and must be linear")
    lp, size = highs.getLp(), highs.getNumCol()
    is_integer = np.array(
        [each == highspy.HighsVarType.kInteger for each in lp.integrality_] or [False] * size, bool
    )
    lower, upper = np.ceil(lp.col_lower_), np.floor(lp.col_upper_)
    is_fixed = np.equal(lp.col_lower_, lp.col_upper_)
    _check_binary(document.path, lp.col_names_, is_integer | is_fixed, (lower >= 0) & (upper <= 1))
    entries, bounded = lp.a_matrix_, np.flatnonzero(lower >= upper)
    matrix = csc_array((entries.value_, entries.index_, entries.start_), (lp.num_row_, size))
    fixing = eye_array(size, format="csr")[bounded], lower[bounded], upper[bounded]
    return {
        "c": lp.col_cost_,
        "constraints": [(matrix, lp.row_lower_, lp.row_upper_), fixing],
        "maximise": lp.sense_ == highspy.ObjSense.kMaximize,
        "offset": lp.offset_,
        "names": lp.col_names_,
    }


def _check_log(path: Path, log: str, has_failed: bool) -> None:
    """HiGHS only warns where it leaves a part of the model out."""
    pattern = r"^ERROR:\s*(.*)" if has_failed else r"^WARNING:\s*(.*\bignored\b.*)"
    if found := re.search(rf"{pattern}(?:\s*-->\s*:(\d+))?", log, re.MULTILINE):
        cause = found[1][:200]
        if not has_failed:
            cause += " by HiGHS's reader, which would change the model"
        raise located(path, int(found[2]) if found[2] else None, cause)
    if has_failed:
        raise located(path, None, "HiGHS cannot read this file")


def _check_binary(path: Path, names: list[str], is_integer: Any, is_within: Any) -> None:
    for is_wrong, what in ((~is_integer, "continuous"), (~is_within, "integers beyond 0 and 1")):
        if len(wrong := np.flatnonzero(is_wrong)):
            shown = ", ".join(names[at] for at in wrong[:_NAMES_SHOWN])
            more = f" and {len(wrong) - _NAMES_SHOWN:,} more" * (len(wrong) > _NAMES_SHOWN)
            raise located(
                path, None, f"all variables must be binary, but these are {what}: {shown}{more}"
            )


class _OpbFile:
    def __init__(self, document: Document) -> None:
        self.path, self.text = document.path, re.sub(r"(?m)^[ \t]*\*.*", "", document.text)
        self.columns: dict[str, int] = {}
        self.entries: list[tuple[int, int, int]] = []  # the objective is row 0

    def error(self, at: int, cause: str) -> InputError:
        at += len(self.text[at : at + 1000]) - len(self.text[at : at + 1000].lstrip())
        return located(self.path, self.text.count("\n", 0, at) + 1, cause)

    def read_terms(self, row: int, at: int) -> tuple[int, int]:
        """Gives where they end, and the constant that negated variables bring."""
        constant, sizes, first = 0, 0, at
        while term := _TERM.match(self.text, at):
            sign, digits, negation, name = term.groups()
            if not (sign or digits) and at > first:
                raise self.error(at, f"{name} is in a product, and all terms must be linear")
            value = int(sign + (digits[:30] or "1"))
            if (sizes := sizes + abs(value)) >= LARGEST_SUM:
                raise self.error(at, "this row's coefficients add up to more than 2^61")
            column = self.columns.setdefault(name, len(self.columns))
            self.entries.append((row, column, -value if negation else value))
            constant, at = constant + value * bool(negation), term.end()
        return at, constant

    def after_semicolon(self, at: int) -> int:
        if not (found := re.compile(r"\s*;\s*").match(self.text, at)):
            raise self.error(
                at, f"a term or a semicolon must come here, not {self.text[at : at + 20].strip()!r}"
            )
        return found.end()


def _read_opb(document: Document) -> dict[str, Any]:
    from scipy.sparse import coo_array

    file, offset, bounds = _OpbFile(document), 0, list[list[int]]()
    at = found.start() if (found := _start_of(r"(min|max)\s*:|.*[;=]|[-+]\d", file.text)) else 0
    if sense := re.compile(r"\s*(min|max)\s*:", re.IGNORECASE).match(file.text, at):
        at, offset = file.read_terms(0, sense.end())
        at = file.after_semicolon(at)
    while file.text[at : at + 1000].strip():
        at, constant = file.read_terms(len(bounds) + 1, at)
        if not (relation := _RELATION.match(file.text, at)):
            raise file.error(at, "a constraint must end in >=, <= or = and a whole number")
        bound = max(min(int(relation[2][:30]) - constant, LARGEST_SUM), -LARGEST_SUM)
        bounds.append(
            [
                -LARGEST_SUM if relation[1] == "<=" else bound,
                LARGEST_SUM if relation[1] == ">=" else bound,
            ]
        )
        at = file.after_semicolon(relation.end())
    stated = re.search(r"(?i)#constraint=\s*(\d{1,18})", document.text[:1000])
    if stated and int(stated[1]) != len(bounds):
        raise located(
            file.path,
            1,
            f"the header announces {int(stated[1]):,} constraints, but there are {len(bounds):,}",
        )
    names = sorted(file.columns, key=lambda name: (len(name), name))
    row, column, value = np.array(file.entries, np.int64).reshape(-1, 3).T
    column = np.argsort([file.columns[name] for name in names])[column]
    matrix = coo_array((value, (row, column)), (len(bounds) + 1, len(names))).tocsr()
    return {
        "c": matrix[:1].toarray(),
        "constraints": (matrix[1:], *np.array(bounds, np.int64).reshape(-1, 2).T),
        "maximise": bool(sense and sense[1].lower() == "max"),
        "offset": offset,
        "names": names,
    }

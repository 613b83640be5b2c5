"""The command line: a thin layer over the Python API."""

import argparse
import atexit
import gc
import io
import json
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import metaopt
from metaopt.errors import InputError

_CLASS_HELP = "a catalogue name, a TOML file, instance files or a folder of them, or file.py:name"
_OPERATOR_HELP = "a catalogue name, a listing (.rm) or a training folder"


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write name=value, not {text!r}")
    return name.strip().lower().replace("-", "_"), value


def _add_job_options(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("--problem", help="what the files hold: a family's name")
    option("--optima", metavar="CSV", help="a table of known optima")
    option("--solver", help="the inner solver (default: the class's own)", metavar="ga|push|moses")
    option("--target", metavar="COLUMN", help="the column of a table to predict")
    option("--budget", metavar="N", help="for each inner run (default: in proportion to its size)")
    option("--cost", metavar="work|evaluations", help="what the budget counts")
    option("--preset", metavar="published", help="use the source paper's settings")
    option("--seed", metavar="N", help="default: 0")
    option("--jobs", metavar="N", help="default: all cores")
    option("--scheduler", metavar="ADDRESS", help="make the runs on this Dask cluster")


def _add_design_options(parser: argparse.ArgumentParser, steps: str) -> None:
    parser.add_argument("--out", metavar="DIR", help="new, or to resume (default: runs/CLASS-N)")
    length = parser.add_mutually_exclusive_group()
    length.add_argument(f"--{steps}", metavar="N")
    length.add_argument("--time", metavar="90s", help="the limit for the whole command")
    parser.add_argument("--max-evaluations", metavar="N", help="the limit on the objective's calls")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="metaopt", description=metaopt.__doc__)
    verbs = parser.add_subparsers(required=True, metavar="COMMAND")

    def verb(name: str, summary: str, function: str, show: str) -> argparse.ArgumentParser:
        command = verbs.add_parser(name, help=summary, description=summary)
        command.add_argument("--json", action="store_true", help="print one JSON object")
        command.set_defaults(function=function, show=show)
        return command

    train = verb("train", "design an operator and test it", "train", "show_training")
    tune = verb("tune", "search parameters with Optuna and test them", "tune", "show_tuning")
    validate = verb("validate", "test an operator against baselines", "validate", "show_validation")
    solve = verb("solve", "apply an operator to instances", "solve", "show_solutions")
    explain = verb("explain", "show what an operator does", "explain", "show_explanation")
    export = verb("export", "write an operator as Python", "export", "show_export")
    run = verb("run", "apply a saved program or formula to new inputs", "run", "show_answers")
    run.add_argument("model", metavar="FILE", help="from solve --save")
    run.add_argument("inputs", metavar="TABLE")
    dashboard = verb("dashboard", "watch a run in a browser", "dashboard", "show_dashboard")
    dashboard.add_argument(
        "folder", metavar="DIR", nargs="+", help="of train or tune, or above them"
    )
    dashboard.add_argument("--port", metavar="N", help="on 127.0.0.1 (default: any free one)")
    verb("list", "list the classes and operators", "contents", "show_contents")

    for command in (validate, explain, export):
        command.add_argument("operator", metavar="OPERATOR", help=_OPERATOR_HELP)
    for command in (train, tune, validate, solve):
        command.add_argument("problem_class", metavar="CLASS", nargs="+", help=_CLASS_HELP)
    explain.add_argument("problem_class", metavar="CLASS", nargs="*", help="to measure it on")
    for command in (train, tune, validate):
        command.add_argument("--test", metavar="PATH", help="a separate test set")
        command.add_argument("--run-time", metavar="20ms", help="the run length to design for")
    _add_design_options(train, "generations")
    _add_design_options(tune, "trials")
    tune.add_argument("--operator", help="tune this one only: " + _OPERATOR_HELP)
    tune.add_argument("--outer", action="store_true", help="tune the outer loop's own settings")
    validate.add_argument("--out", metavar="DIR", help="a folder for the report")
    validate.add_argument("--against", metavar="OPERATOR,...", default=(), help="not the panel")
    solve.add_argument("--operator", help=f"{_OPERATOR_HELP} (default: the best shipped one)")
    solve.add_argument("--runs", metavar="N", help="in all (default: one for each instance)")
    solve.add_argument("--ioh-log", metavar="DIR", help="write the runs for IOHanalyzer")
    solve.add_argument("--log", metavar="CSV", help="write a row for each generation of PushGP")
    solve.add_argument("--test", metavar="TABLE", help="test cases for a program or formula")
    solve.add_argument("--time", metavar="2s", help="the CPU time of each run")
    solve.add_argument("--save", metavar="PATH", help="keep the best solution of each instance")
    solve.add_argument("--start", metavar="PATH", help="go on from saved solutions")
    export.add_argument("--out", metavar="FILE", help="a new file (default: standard output)")
    export.add_argument("--problem", help="the family, if the operator names none")
    explain.add_argument("--bits", metavar="N", help="the length of the parents")
    for command in (train, tune, validate, solve, explain):
        _add_job_options(command)
    for command in (train, tune, validate, solve, explain, export, run):
        command.add_argument(
            "--set",
            dest="settings",
            action="append",
            type=_setting,
            metavar="NAME=VALUE",
            help="any parameter; may be repeated",
        )
    return parser


def _run(arguments: dict[str, Any]) -> None:
    function, show, as_json = (arguments.pop(key) for key in ("function", "show", "json"))
    if "problem_class" in arguments:
        given = arguments["problem_class"]
        arguments["problem_class"] = given[0] if len(given) == 1 else given or None
        arguments["progress"] = True
    if "settings" in arguments:
        arguments["settings"] = dict(arguments["settings"] or ())
    result = getattr(metaopt, function)(**arguments)
    print(json.dumps(result.to_json()) if as_json else _as_text(result, show), flush=True)
    if function == "dashboard":
        with result, suppress(KeyboardInterrupt):
            result.wait()


def _as_text(result: object, show: str) -> str:
    from metaopt.reporting import terminal

    return str(getattr(terminal, show)(result))


def main(argv: Sequence[str] | None = None) -> int:
    arguments = vars(_parser().parse_args(argv))
    # Idle BLAS threads spin, and would take the cores from the runs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # At Python's default, a second goes into collections that find nothing, mostly during imports.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)  # or the interpreter would spend up to a second tidying up
    if isinstance(sys.stdout, io.TextIOWrapper):  # a result must outlive an ASCII terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("metaopt").setLevel(logging.INFO)
    try:
        _run(arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"metaopt: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("metaopt: out of memory; lower the population, the size or --jobs", file=sys.stderr)
        return 2
    except KeyboardInterrupt as interrupt:
        print("metaopt: interrupted.", *getattr(interrupt, "__notes__", ()), file=sys.stderr)
        return 130
    return 0

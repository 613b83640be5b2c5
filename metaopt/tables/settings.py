"""The settings that decide between two readings of a table."""

from metaopt.parameters import Parameter, Values

AUTO = "auto"
HEADER = Parameter("header", AUTO, "the line that names the columns, or `none`")
DECIMAL = Parameter(
    "decimal", AUTO, "the decimal mark, where a column does not show it", (AUTO, "point", "comma")
)
TOTALS = Parameter("totals", AUTO, "a last row that looks like totals", (AUTO, "drop", "keep"))
SPELLINGS = Parameter(
    "spellings", AUTO, "categories that differ only as `Yes` and `yes`", (AUTO, "merge", "distinct")
)
MISSING = Parameter("missing", AUTO, "the words that stand for a gap, such as `NA,?`")
TEXT = Parameter("text", AUTO, "columns whose numbers are categories, such as `zip,ward`")
ESCAPES = Parameter(
    "escapes", AUTO, "whether `\\n` in a case is a line end", (AUTO, "true", "false")
)
PARAMETERS = (HEADER, DECIMAL, TOTALS, SPELLINGS, MISSING, TEXT, ESCAPES)
MODEL_SETTINGS = (HEADER, DECIMAL, TOTALS, SPELLINGS, MISSING)  # for new rows of a saved model
CASE_SETTINGS = (HEADER, DECIMAL, TOTALS, ESCAPES)


def listed(setting: Parameter, settings: Values) -> list[str] | None:
    """The words of a setting that is a list; None if it is not set."""
    given = settings.get(setting.name, AUTO)
    return None if given == AUTO else [word.strip() for word in given.split(",") if word.strip()]

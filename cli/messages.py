"""The library's errors and notices, in the command line's words."""

import re

# An argument starts a word, and is not a folder such as "season=2024/".
_ARGUMENT = r"(?<![^\s(])({})=(?!\w*/)"
_FLAGS = "aliases|baseline|chains|competition|draws|fixtures|new|sampler|season|teams|tune|units"
_RESPELLINGS = (
    (r" \(\w+= in Python\)", ""),
    (r"\b\w+= or (--\w+)", r"\1"),
    (r"\b[A-Z]\w+ \((--model \w+)\)", r"\1"),
    ("dayfirst=True", "--dayfirst"),
    ("dayfirst=False", "--no-dayfirst"),
    (r"\bnew=\[(.+?)\]", r"--new \1"),
    (r"\bcolumns=\{'(\w+)': 'your heading'\}", r"--column \1=HEADING"),
    (r"\{our name: their heading\}", "OURS=THEIRS"),
    (_ARGUMENT.format("columns"), "--column"),
    (_ARGUMENT.format("max_score|half_life|max_putts"), r"--set \1="),
    (_ARGUMENT.format(_FLAGS) + r"([\"']?)(\w+)\2", r"--\1 \3"),
    (_ARGUMENT.format(_FLAGS), r"--\1"),
    (r"diagnose\(fit\) says", "The report says"),
    (r"^(seed|draws|tune|chains|cores|jobs|simulations) must", r"--\1 must"),
    ("with draws unset", "without --draws"),
)


def for_command_line(message: str) -> str:
    """`message` with flags in place of Python's arguments."""
    for pattern, replacement in _RESPELLINGS:
        message = re.sub(pattern, replacement, message)
    return message


def describe(error: Exception) -> str:
    """One plain message for an error that the user can mend."""
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use less data, fewer --draws or fewer --jobs."
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename2 or error.filename}: " if error.filename else ""
        return f"{where}{error.strerror}. Earlier results are as they were."
    if type(error).__module__.startswith("pydantic"):
        return _describe_options(error.errors())  # type: ignore[attr-defined]
    return str(error)


def _describe_options(problems: list[dict]) -> str:
    """What is wrong with the first bad option, with a clause for each form that it may take."""
    for problem in problems:
        if problem["type"] == "value_error":
            return str(problem["ctx"]["error"])
    option = problems[0]["loc"][0]
    own = [problem for problem in problems if problem["loc"][:1] == (option,)]
    # A value that has the right form but a bad size says more than the forms that it lacks.
    telling = [problem for problem in own if not re.search("_type$|_parsing$", problem["type"])]
    clauses = dict.fromkeys(map(_clause, telling or own))
    return f"The option {option} is not valid: {'; or '.join(clauses)}."


def _clause(problem: dict) -> str:
    last = problem["loc"][-1]
    part = last if len(problem["loc"]) > 2 and re.fullmatch("[a-z_]+", str(last)) else "it"
    if problem["type"] == "missing":
        return f"{part} is missing"
    if problem["type"] == "unexpected_keyword_argument":
        return f"it has no {last!r}"
    if problem["type"] == "dataclass_type":
        return f"it should be a table of {problem['ctx']['class_name']}'s numbers"
    text = problem["msg"].partition(", unable to")[0]
    return f"{text.replace('Input', part, 1)}, not {problem['input']!r:.60}"

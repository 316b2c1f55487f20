"""Every message has its Chinese, and no library message speaks the command line's language."""

import ast
import pickle
import re
from importlib import import_module
from pathlib import Path
from string import Formatter

import halfmoon as hm
from halfmoon.errors import Doubt
from halfmoon.messages import Cell, Message, Option, as_flag, catalogue
from halfmoon.options import Options, declarations

SOURCE = Path(hm.__file__).parent
TREES = {path: ast.parse(path.read_text(encoding="utf-8")) for path in sorted(SOURCE.rglob("*.py"))}
BILINGUAL = ("tables", "dataset", "search", "model", "evaluation", "export", "series", "optimizing", "fitting.py")
BILINGUAL += ("web", "playground", "app")


def is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def templates(tree):
    """The first argument of each Message or error, also where it was given a name just before."""
    named = [
        (node.lineno, node.targets[0].id, node.value.value)
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name) and is_text(node.value)
    ]
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") in ("Message", "InputError", "Doubt"):
            first = call.args[0]
            if is_text(first):
                yield first.value
            elif isinstance(first, ast.Name):
                yield from (text for line, name, text in named if name == first.id and 0 < call.lineno - line < 6)


def needed():
    for path, tree in TREES.items():
        if path.relative_to(SOURCE).parts[0] in BILINGUAL:
            yield from templates(tree)
    for path in (SOURCE / "options").glob("[a-z]*.py"):
        for kind in vars(import_module(f"halfmoon.options.{path.stem}")).values():
            if isinstance(kind, type) and issubclass(kind, Options) and kind is not hm.Recipe:
                yield from (option.help for option in declarations(kind))


def fields(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def test_every_message_has_its_chinese():
    assert [template for template in dict.fromkeys(needed()) if template not in catalogue("zh")] == []


def test_the_chinese_takes_no_value_that_the_english_lacks():
    assert [english for english, chinese in catalogue("zh").items() if not fields(chinese) <= fields(english)] == []


def test_a_python_user_is_never_told_to_pass_a_flag():
    told = [
        (path.name, template)
        for path, tree in TREES.items()
        if path.parent.name != "cli"
        for template in templates(tree)
        if re.search(r"(?<![\w-])--[a-z]", template)
    ]
    assert told == []


def test_each_front_end_words_a_doubt_in_its_own_way():
    doubt = Doubt(
        "{first} or {rest}", first="{a}", rest=Message("x"), answers=[Option("split_by", "time")], cell=Cell("c")
    )
    assert str(doubt) == "{a} or x; pass split_by='time'"
    assert doubt.message.worded("zh", as_flag) == "{a} 或 x；请指定 --split-by time"
    again = pickle.loads(pickle.dumps(doubt))
    assert (str(again), again.cell) == (str(doubt), doubt.cell)

import json
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from importlib import import_module
from pathlib import Path

from halfmoon.cli.flags import add_force, add_json, add_options, add_output, add_table, keywords_in
from halfmoon.cli.lines import show
from halfmoon.files import OutputFolder, refuse_overwriting
from halfmoon.messages import Message, as_flag, listed
from halfmoon.monitor import watching
from halfmoon.options.fitting import Fitting, Roles, Testing
from halfmoon.options.reading import Reading
from halfmoon.recipe import Recipe

_OPTIONS = (Roles, Testing, Fitting, Reading)


def add_flags(parser: ArgumentParser) -> None:
    add_table(parser)
    parser.add_argument("targets", nargs="?", type=Path, metavar="TARGETS_TABLE", help="if they are in another file")
    add_output(parser, "fit")
    add_force(parser)
    add_json(parser)
    for kind in _OPTIONS:
        add_options(parser, kind)
    add_options(parser, Recipe, without=["time_limit"])


def run(arguments: Namespace) -> None:
    from halfmoon.evaluation import account, evaluate_dataset, outputs
    from halfmoon.fitting import read_dataset

    options, language = keywords_in(arguments, *_OPTIONS, Recipe), arguments.lang
    stream = sys.stderr if arguments.json else sys.stdout
    given = [arguments.table, arguments.targets, options.get("test")]
    refuse_overwriting(given, [arguments.out / name for name in (outputs.HELD_OUT, outputs.PREDICTIONS)])
    dataset = read_dataset(arguments.table, arguments.targets, **options)
    show(account.describe(dataset), language, stream)
    if account.is_series(dataset):
        advice = "this table is a series; to predict what follows its last row, use halfmoon forecast"
        show([(Message("Note"), Message(advice))], language, stream)
    names = outputs.file_names(dataset)
    with OutputFolder(arguments.out, names, force=arguments.force, inputs=given) as output:
        with watching(True, "fitting", language) as monitor:
            load_report = partial(import_module, "halfmoon.evaluation.report")
            evaluation = evaluate_dataset(dataset, options, monitor, meanwhile=load_report)
        evaluation.model.save(output.draft / outputs.MODEL)
        output.publish()  # so that the model outlasts any failure of its report
        show(account.results(evaluation), language, stream)
        outputs.write_tables(evaluation, output.draft, language)
        evaluation.write_report(output.draft / outputs.REPORT, language, spell=as_flag)
    show([(Message("Wrote"), listed(arguments.out / name for name in names))], language, stream)
    if arguments.json:
        print(json.dumps(evaluation.summary(as_flag), allow_nan=False))

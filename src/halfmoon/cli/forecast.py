import json
import sys
from argparse import ArgumentParser, Namespace

from halfmoon.cli.flags import add_force, add_json, add_options, add_output, add_table, keywords_in
from halfmoon.cli.lines import show
from halfmoon.files import OutputFolder
from halfmoon.messages import Message, listed
from halfmoon.monitor import watching
from halfmoon.options.reading import Reading
from halfmoon.options.series import Forecasting
from halfmoon.recipe import Recipe

_OPTIONS = (Forecasting, Reading, Recipe)


def add_flags(parser: ArgumentParser) -> None:
    add_table(parser)
    add_output(parser, "forecast")
    add_force(parser)
    add_json(parser)
    for kind in _OPTIONS:
        add_options(parser, kind, without=["time_limit"])


def run(arguments: Namespace) -> None:
    from halfmoon.series import SeriesFitter, account, evaluate_with, outputs

    language, stream = arguments.lang, sys.stderr if arguments.json else sys.stdout
    fitter = SeriesFitter.of(arguments.table, keywords_in(arguments, *_OPTIONS))
    show(account.describe(fitter), language, stream)
    names = outputs.file_names(fitter)
    with OutputFolder(arguments.out, names, force=arguments.force, inputs=[arguments.table]) as output:
        with watching(True, "fitting", language) as monitor:
            evaluation = evaluate_with(fitter, monitor)
        evaluation.model.save(output.draft / outputs.MODEL)
        output.publish()  # so that the model outlasts any failure of its report
        show(account.results(evaluation), language, stream)
        outputs.write_tables(evaluation, output.draft, language)
        evaluation.write_report(output.draft / outputs.REPORT, language)
    show([(Message("Wrote"), listed(arguments.out / name for name in names))], language, stream)
    if arguments.json:
        print(json.dumps(evaluation.summary(), allow_nan=False))

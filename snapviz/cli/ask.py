"""Say what one column does to another, given that it came first."""

from argparse import ArgumentParser, Namespace

from snapviz.cli import inputs, outputs, run


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE --treatment X --outcome Y [--before C] [--after C] [options]"
    flag = parser.add_argument_group("the question").add_argument
    flag("--treatment", metavar="X", required=True, help="the cause")
    flag("--outcome", metavar="Y", required=True)
    for side in ("before", "after"):
        flag(
            f"--{side}",
            action="append",
            default=[],
            metavar="C",
            help=f"a column that came {side} the treatment; repeat for each",
        )
    flag("--randomised", "--randomized", action="store_true", help="nothing causes the treatment")
    flag("--among", choices=["all", "treated"], default="all", help="whose average effect (default all)")
    inputs.add_arguments(parser)
    run.add_search_arguments(parser, targets=False)
    outputs.add_arguments(parser)


def execute(arguments: Namespace) -> None:
    from snapviz.analysis.settings import Question

    question = Question(arguments.before, arguments.after, arguments.randomised, arguments.among)
    arguments.targets, arguments.question = (arguments.treatment, arguments.outcome), question
    run.execute(arguments)

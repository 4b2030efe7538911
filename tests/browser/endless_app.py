"""The `snapviz` command, except that a search with the kernel test is repeated until it is cancelled.

A search that is merely long may end before a test on a busy machine comes to press Cancel.
"""

from snapviz.api import run as api
from snapviz.cli.main import main


def endless(source, settings, **hooks):
    while settings.test == "kernel":
        once(source, settings, **hooks)
    return once(source, settings, **hooks)


if __name__ == "__main__":
    once, api.run_with = api.run_with, endless
    raise SystemExit(main())

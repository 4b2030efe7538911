"""The `snapviz` command, except that a search with the kernel test is repeated until it is cancelled.

A search that is merely long may end before a test on a busy machine comes to press Cancel.
"""

from snapviz.api import run as api
from snapviz.cli.main import main


def endless(source, **settings):
    while settings["test"] == "kernel":
        once(source, **settings)
    return once(source, **settings)


if __name__ == "__main__":
    once, api.run = api.run, endless
    raise SystemExit(main())

import pytest

from snapviz.analysis.pipeline import _rehearse
from snapviz.analysis.settings import Settings
from snapviz.analysis.source import Source
from snapviz.data.demos import DEMOS
from snapviz.data.prepare import prepare
from snapviz.jit import kernels
from snapviz.search.audit import restarts
from snapviz.search.hidden import surprises


@pytest.mark.parametrize("demo", ["story", "asia", "nsw"])
def test_a_rehearsal_reaches_both_searches_for_each_kind_of_table(demo, monkeypatch):
    met, table = set(), prepare(DEMOS[demo].frame)

    def plainly(kernel, *args):
        met.add(kernel)
        return kernel.plain(*args)

    monkeypatch.setattr(kernels.Kernel, "__call__", plainly)
    _rehearse(Source(table), Settings(DEMOS[demo].targets))
    assert {restarts.search, surprises._walk} <= met

import re
from itertools import product

from relis_gym.text import readability

PARTS = """Figure figures Fig. fig Table Section subsection Sec. § Equation Eq. eq Eqn. eqs Note
    Footnote Appendix Annex Exhibit Chart Slide Algorithm Listing Example graph diagram chapter"""
FRAMES = ("Costs are in {} 2.", "{} 3 lists them.", "The next {} has more.", "Use the {} below.")
OTHERS = """We begin with costs.|We'll close by thanking them.|I will end with costs.|See the annex.
Please refer to them.|For more details, ask.|For further information, ask.|Moving on to costs.
For additional details, ask.|Turning to costs.|This paper proceeds thus.|They are listed below.
It is organised as follows.|The rest of this paper adds more.|These are forward-looking statements.
The fight was equal."""


def test_the_quick_test_spares_no_sentence_that_the_patterns_would_catch(monkeypatch):
    texts = [frame.format(part) for frame, part in product(FRAMES, PARTS.split())]
    texts += re.split("[|\n]", OTHERS)
    quick = list(map(readability.only_points, texts))
    monkeypatch.setattr(readability, "_SIGN", re.compile(""))
    assert list(map(readability.only_points, texts)) == quick
    assert 50 < sum(quick) < len(texts)

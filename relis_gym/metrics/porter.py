"""Porter's stemmer as ROUGE-1.5.5 runs it. Importing NLTK is slow, so import this on first use."""

from functools import lru_cache

from nltk.stem.porter import PorterStemmer

# The script strips one ending of each group in turn, where Porter's fourth step strips one in all.
_STEP_4 = (
    "al ance ence er ic able ible ant ement ou ism ate iti ous ive ize",
    "ment",
    "ent sion tion",
)


class RougeStemmer(PorterStemmer):
    """Here "environmental" meets "environment", and "agreement" becomes "agreem"."""

    def __init__(self) -> None:
        super().__init__(mode=self.MARTIN_EXTENSIONS)

    def _step4(self, word: str) -> str:
        for endings in _STEP_4:
            ending = next(filter(word.endswith, endings.split()), "")
            base = word.removesuffix("ion" if ending.endswith("ion") else ending)
            if ending and self._measure(base) > 1:
                word = base
        return word

    def _ends_double_consonant(self, word: str) -> bool:
        return not word.endswith("y") and super()._ends_double_consonant(word)


stem = lru_cache(maxsize=100_000)(RougeStemmer().stem)

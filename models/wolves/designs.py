"""The trial lists that differ from one participant to the next."""

from itertools import permutations

import numpy as np
from dftgraph_wolves.design import DESIGNS, Listed

# Single, double and noise words. S1 names s1; D1 names both a1 and b1; N1 names nothing.
YUROVSKY_TRAINING = """
    D1 D2 N3 N4, D1 N1 S1 S2, D2 N1 S3 S4, D2 D5 N2 N4, D3 N3 S2 S3, D4 N2 S2 S3, D5 N3 S4 S5,
    D2 D5 N3 N4, D3 N4 S1 S4, D4 N2 S4 S5, D3 N5 S5 S6, D3 D4 N5 N6, D1 D2 N5 N6, D5 N1 S5 S6,
    D5 D6 N5 N6, D6 N6 S1 S2, D6 N1 S3 S6, D1 N2 S1 S6, S1 S3 S4 S5, D1 D5 N2 N5, D3 D6 N1 N3,
    D2 D4 N4 N5, S1 S2 S5 S6, D6 N1 S3 S4, D1 D6 N2 N6, D3 D4 N3 N6, D4 N4 S2 S6
"""
YUROVSKY_TEST = "S1 D1 N1 D2 S2 S3 N2 N3 N4 S4 N5 D3 D4 S5 D5 N6 D6 S6"


@DESIGNS.register("smith-yu")
def smith_yu(random: np.random.Generator) -> list[Listed]:
    """Every ordered pair of six objects, then two test blocks with different distractors."""
    items = "123456"
    trials = [Listed("training", pair, pair) for pair in permutations(items, 2)]
    for block, offset in enumerate(random.choice(range(1, 6), 2, replace=False), 1):
        for index, item in enumerate(items):
            distractor = items[(index + offset) % 6]
            trials.append(Listed("test", [item, distractor], [item], [item], block=str(block)))
    return trials


@DESIGNS.register("yurovsky")
def yurovsky(random: np.random.Generator) -> list[Listed]:
    """The fixed training list, then each word among foils drawn for it."""

    def named_by(word: str) -> list[str]:
        return [kind + word[1] for kind in {"S": "s", "D": "ab", "N": ""}[word[0]]]

    def item(kind: str, index: int) -> str:
        return f"{kind}{(index - 1) % 6 + 1}"

    trials = []
    for words in map(str.split, YUROVSKY_TRAINING.split(",")):
        trials.append(Listed("training", [o for word in words for o in named_by(word)], words))
    for word in YUROVSKY_TEST.split():
        j = int(word[1]) + int(random.integers(1, 6))  # any index but the word's own
        m, k = map(int, random.integers(1, 7, size=2))
        label, foils = {
            "S": ("single", [item("s", j), item("a", j), item("b", j + 1)]),
            "D": ("double", [item("a", j), item("s", j)]),
            "N": ("noise", [item("s", m), item("a", k), item("b", k + 1), item("a", k + 2)]),
        }[word[0]]
        trials.append(Listed("test", named_by(word) + foils, [word], named_by(word), label=label))
    return trials

"""The trial lists of published studies that differ from one participant to the next."""

from collections import Counter
from collections.abc import Iterable
from itertools import permutations, product
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from dftgraph_wolves.arrangement import shuffled
from dftgraph_wolves.design import DESIGNS, Listed
from pydantic import BeforeValidator, Field

T = TypeVar("T")
ONE_OR_MORE = BeforeValidator(lambda stated: stated if isinstance(stated, list) else [stated])

# Single, double and noise words. S1 names s1; D1 names both a1 and b1; N1 names nothing.
YUROVSKY_TRAINING = """
    D1 D2 N3 N4, D1 N1 S1 S2, D2 N1 S3 S4, D2 D5 N2 N4, D3 N3 S2 S3, D4 N2 S2 S3, D5 N3 S4 S5,
    D2 D5 N3 N4, D3 N4 S1 S4, D4 N2 S4 S5, D3 N5 S5 S6, D3 D4 N5 N6, D1 D2 N5 N6, D5 N1 S5 S6,
    D5 D6 N5 N6, D6 N6 S1 S2, D6 N1 S3 S6, D1 N2 S1 S6, S1 S3 S4 S5, D1 D5 N2 N5, D3 D6 N1 N3,
    D2 D4 N4 N5, S1 S2 S5 S6, D6 N1 S3 S4, D1 D6 N2 N6, D3 D4 N3 N6, D4 N4 S2 S6
"""
YUROVSKY_TEST = "S1 D1 N1 D2 S2 S3 N2 N3 N4 S4 N5 D3 D4 S5 D5 N6 D6 S6"

# The early stage, by how often it shows each pair. 16 is the items 1 and 6, with 1 on the left.
KACHERGIS_SIX = "12 23 34 45 56 61 24 35 46 51 62 13 41 52 63 14 25 36"
KACHERGIS_EARLY = {
    0: "",
    3: "16 21 32 43 54 65 14 25 36",
    6: KACHERGIS_SIX,
    9: f"{KACHERGIS_SIX} 16 21 32 43 54 65 13 24 56",
}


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


def _pairs(phase: str, items: Iterable[int], **about: Any) -> Listed:
    """A trial in which each object comes with the word of the same name."""
    names = [str(item) for item in items]
    return Listed(phase, names, names, **about)


def _choice(phase: str, word: int, foils: Iterable[int], **about: Any) -> Listed:
    """A trial that asks for the object of the word's own name."""
    return Listed(phase, [str(item) for item in (word, *foils)], [str(word)], [str(word)], **about)


def _without_match(items: list[T], others: list[list[T]], random: np.random.Generator) -> list[T]:
    """The items in an order that differs in every place from each of the `others`."""
    while True:
        order = shuffled(items, random)
        if not any(a == b for other in others for a, b in zip(order, other, strict=True)):
            return order


def _on_ring(*offsets: int) -> list[list[int]]:
    """For each of 18 items on a ring, those at these distances from it."""
    return [[(item + offset) % 18 + 1 for offset in offsets] for item in range(18)]


def _four_by_four(random: np.random.Generator) -> list[list[int]]:
    """18 fixed trials, and 9 that take two items from each half and use every item twice."""
    columns = []
    for half in (range(1, 10), range(10, 19)):
        first = shuffled(half, random)
        columns += [first, _without_match(first, [first], random)]
    return _on_ring(0, 3, 5, 14) + [list(items) for items in zip(*columns, strict=True)]


@DESIGNS.register("yu-smith-2007")
def yu_smith_2007(random: np.random.Generator, size: Literal[2, 3, 4]) -> list[Listed]:
    """18 pairs, each six times, with `size` of them in a trial."""
    lists = {
        2: [[(column + shift) % 9 + 1, column + 10] for column in range(9) for shift in range(6)],
        3: _on_ring(0, 1, 3) + _on_ring(0, 4, 9),
        4: _four_by_four(random),
    }
    return [_pairs("training", items) for items in lists[size]]


@DESIGNS.register("yu-zhong-fricker")
def yu_zhong_fricker(random: np.random.Generator) -> list[Listed]:
    """Three pairs alone, then all 18 four at a time, then a test of each."""
    return [
        *(_pairs("pretraining", [item]) for item in (1, 2, 3)),
        *(_pairs("training", items) for items in _four_by_four(random)),
        *(_choice("test", i, [], label="pretrained" if i <= 3 else "other") for i in range(1, 19)),
    ]


@DESIGNS.register("trueswell")
def trueswell(random: np.random.Generator) -> list[Listed]:
    """Five rounds of 12 words among four foils each. An object is a word's foil twice at most."""

    def foils_of(word: int) -> list[list[int]]:
        rounds: list[list[int]] = []
        while len(rounds) < 5:
            uses = Counter(foil for foils in rounds for foil in foils)
            spare = [item for item in range(1, 13) if item != word and uses[item] < 2]
            rounds = [*rounds, shuffled(spare, random)[:4]] if len(spare) >= 4 else []
        return rounds

    foils = {word: foils_of(word) for word in range(1, 13)}
    return [
        _choice("training", word, foils[word][index], block=str(index + 1))
        for index in range(5)
        for word in foils
    ]


@DESIGNS.register("kachergis")
def kachergis(
    random: np.random.Generator,
    early: Annotated[tuple[Literal[0, 3, 6, 9], ...], Field(min_length=1), ONE_OR_MORE],
    late: Annotated[tuple[Literal[3, 6, 9], ...], Field(min_length=1), ONE_OR_MORE],
) -> list[Listed]:
    """Six pairs are taught early. Then each always comes with a new one, six places on.

    Where several numbers of repetitions are given, each participant draws one.
    """
    stage = KACHERGIS_EARLY[random.choice(early)]
    trials = [_pairs("early", map(int, items)) for items in stage.split()]
    for repetition, item in product(range(random.choice(late)), range(1, 7)):
        trials.append(_pairs("late", [item + 6, item] if repetition % 2 else [item, item + 6]))
    for word in range(1, 13):
        partner = (word + 5) % 12 + 1
        for label, target, omitted in (("within", word, partner), ("cross", partner, word)):
            objects = [str(item) for item in range(1, 13) if item != omitted]
            trials.append(Listed("test", objects, [str(word)], [str(target)], label=label))
    return trials


@DESIGNS.register("smith-yu-2013")
def smith_yu_2013(random: np.random.Generator, repeated_left: bool = False) -> list[Listed]:
    """In each of six blocks one object stays in its place, and the other five come beside it.

    With `repeated_left` it is always on the left, and the others come in ascending order.
    """
    trials = []
    for repeated in range(1, 7):
        others = [item for item in range(1, 7) if item != repeated]
        side, order = int(random.choice([1, -1])), shuffled(others, random)
        for varying in others if repeated_left else order:
            items = [repeated, varying][:: 1 if repeated_left else side]
            roles = {str(repeated): "repeated", str(varying): "varying"}
            trials.append(_pairs("training", items, block=str(repeated), roles=roles))
    return trials + [trial for trial in smith_yu(random) if trial.phase == "test"]


@DESIGNS.register("vlach")
def vlach(
    random: np.random.Generator, task: Literal["cross-situational", "binding"] = "cross-situational"
) -> list[Listed]:
    """Six massed pairs fill a block each, and six interleaved pairs come once in every block.

    The task `binding` shows 12 pairs once each, alone, and has no blocks.
    """
    words = range(1, 13)
    if task == "binding":
        studied = [_pairs("training", [word]) for word in words]
        return studied + [_choice("test", word, [word + 6]) for word in words]
    trials = []
    for massed in range(1, 7):
        side = int(random.choice([1, -1]))
        for interleaved, number in zip(range(7, 13), shuffled(words, random), strict=False):
            side = -side if number > 2 else side
            names = [str(massed), str(interleaved)]
            said = names if number <= 6 else names[::-1]
            trials.append(Listed("training", names[::side], said, block=str(massed)))
    return trials + [
        _choice("test", word, [(word + 2) % 12 + 1], label="massed" if word <= 6 else "interleaved")
        for word in words
    ]


@DESIGNS.register("fitneva")
def fitneva(
    random: np.random.Generator, changed: Annotated[int, Field(ge=2, le=10)]
) -> list[Listed]:
    """Ten objects are named one by one, `changed` of them by words that training then corrects."""
    items = range(1, 11)
    wrong = shuffled(items, random)[:changed]
    heard = dict(zip(wrong, _without_match(wrong, [wrong], random), strict=True))
    trials = [Listed("familiarisation", [str(i)], [str(heard.get(i, i))]) for i in items]
    order = shuffled(items, random)
    partners: list[list[int]] = []
    for block in "123":
        partners.append(_without_match(order[5:], partners, random))
        for pair in zip(order[:5], partners[-1], strict=True):
            trials.append(_pairs("training", pair, block=block))
    order = shuffled(items, random)
    return trials + [
        _choice("test", word, [foil], label="changed" if word in wrong else "unchanged")
        for word, foil in zip(order[:5], order[5:], strict=True)
    ]


@DESIGNS.register("mather-2011")
def mather_2011(
    random: np.random.Generator, experiment: Literal[1, 2], labelled: bool
) -> list[Listed]:
    """A familiar object beside a new one on every trial, and on the left in exactly half of them.

    The trials of the `opening` show each familiar object for the first time, and are not scored.
    """
    kinds, cycles, blocks = {1: (1, 30, [5, 6, 6, 6, 6]), 2: (4, 6, [5, 5, 5, 5])}[experiment]
    familiar = [f"familiar {k + 1}" for _ in range(cycles) for k in random.permutation(kinds)]
    sides = shuffled([1, -1] * (len(familiar) // 2), random)
    in_block = [""] * kinds + [str(k) for k, size in enumerate(blocks, 1) for _ in range(size)]
    trials = []
    for number, (old, side, block) in enumerate(zip(familiar, sides, in_block, strict=True), 1):
        roles = {old: "familiar", f"novel {number}": "novel"}
        phase, words = "viewing" if block else "opening", [old] if labelled else []
        trials.append(Listed(phase, list(roles)[::side], words, block=block, roles=roles))
    return trials


@DESIGNS.register("mather-plunkett")
def mather_plunkett(random: np.random.Generator) -> list[Listed]:
    """Two known objects are named and two others shown. Then a new word is said beside each set."""

    def alone(name: str, position: int, words: list[str]) -> Listed:
        return Listed("training", [*[""] * position, name], words)

    known, positions = shuffled(["known 1", "known 2"], random), shuffled(range(3), random)
    trials = []
    for order in (known, known[::-1]):
        trials += [alone(name, at, [name]) for name, at in zip(order, positions, strict=False)]
        exposures = shuffled(product(["preexposed 1", "preexposed 2"], range(3)), random)
        trials += [alone(name, at, []) for name, at in exposures]
    for number in "12":
        roles = {f"{role} {number}": role for role in ("known", "preexposed", "novel")}
        start = shuffled(roles, random)
        for moves in range(3):
            objects = start[-moves:] + start[:-moves]
            trials.append(Listed("test", objects, [f"new word {number}"], roles=roles))
    return trials

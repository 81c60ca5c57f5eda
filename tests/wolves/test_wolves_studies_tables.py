"""Looking studies whose trials differ in size, timing and features, and that follow the model."""

from pathlib import Path

import numpy as np
import pytest

from dftgraph import DftError, evaluate, load_study, replay
from dftgraph.study import Learner, Recorded

STUDY = """\
model: wolves
paradigm: looking
design:
  trials: trials.csv
  known: {Bosa: 0.3}
  phases:
    training:
      positions: 7
      keep_order: true
      duration_ms: 2000
      display_ms: [0, 1600]
      words_ms: [[0, 400], [400, 800], [800, 1200]]
    test: {duration_ms: 400, words_ms: [8, 400], restore: training, score: forced_choice, by: block}
"""
TABLE = """\
phase,object_1,object_2,object_3,word_1,word_2,word_3,target,duration_ms,object_1_color,block,label
training,ball,cup,dog,bosa,gasser,manu,,,27.5
training,cup,dog,,gasser,manu,,,1000
test,ball,dog,,bosa,,,ball,,,a,old
test,cup,dog,,gasser,,,cup,,,b,new
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.yaml").write_text(STUDY)
    Path("trials.csv").write_text(TABLE)


def test_the_table_gives_sizes_times_and_features():
    study = load_study("own.yaml")
    for participant in range(1, 20):
        three, two, *_ = trials = study.trials(participant=participant)
        assert [(e.stimulus, e.duration_ms) for e in two.events] == [("object", 600)] * 2 + [
            ("word", 400)
        ] * 2
        assert (three.duration_ms, two.duration_ms, len(three.events)) == (2000, 1000, 6)
        colors = {e.position["color"] for t in trials for e in t.events if e.stimulus == "object"}
        assert len(colors) == 3 and [c for c in colors if abs(c - 27.5) < 8] == [27.5]


def test_each_of_seven_positions_is_read_by_its_own_look_node():
    rows = [f"training,{',' * k}item{k}" for k in range(7)]
    header = "phase," + ",".join(f"object_{k}" for k in range(1, 8))
    Path("trials.csv").write_text("\n".join([header, *rows]))
    Path("own.yaml").write_text(
        "model: wolves\nparadigm: looking\ndesign:\n  trials: trials.csv\n  phases:\n    training: "
        "{positions: 7, duration_ms: 800, keep_positions: true, keep_order: true, reset: true}"
    )
    recording = replay("own.yaml", record="look.*_of_7")
    on = np.array(
        [recording[f"look.{k}_of_7"].values.reshape(7, -1).max(axis=1) > 0 for k in range(1, 8)]
    )
    assert (on == np.eye(7)).all()


def test_known_words_start_bound_and_tests_begin_from_the_end_of_training():
    study = load_study("own.yaml")
    trace = replay(study, record="color.word_binding_trace")["color.word_binding_trace"].values
    assert (trace[0] > 0).sum() == 8 and trace[0].max() == pytest.approx(0.3)
    end = 3000 // 8
    assert (
        np.abs(trace[end + 49] - trace[end - 1]).max()
        > 5 * np.abs(trace[end + 50] - trace[end - 1]).max()
    )


class Tiring(Learner):
    """It looks at the target, or else anywhere, for half as long on each trial."""

    def begin(self, context):
        lengths = iter(128 // 2 ** np.arange(20))

        def respond(trial):
            steps, shown = trial.steps(context.model), trial.labels
            names = {name: key[7:] for key, name in shown.items() if key.startswith("object_")}
            chosen = names["dog" if shown["label"] != "old" else "ball"]
            courses = {node: np.zeros(steps, bool) for node in context.follow}
            courses[f"look.{chosen}"][: max(next(lengths), 1)] = True
            return Recorded(trial, courses, {})

        return respond


def test_a_criterion_a_learning_curve_and_a_contrast_of_labels():
    criterion = "until: {measure: looking_s, of_first: 1, below: 0.2}"
    until = f"keep_order: true\n      repeat: 9\n      {criterion}"
    contrast = "contrasts: [{measure: proportion_correct, within: [old, new]}]"
    Path("own.yaml").write_text(STUDY.replace("keep_order: true", until) + contrast)
    tables = evaluate(load_study("own.yaml", Tiring()), participants=2, jobs=1)
    means = tables["summary"].set_index("measure").model
    assert means["training_blocks"] == 2
    assert [means[f"proportion_correct.block={k}"] for k in (1, 2)] == [1, 0]
    assert tables["contrasts"].difference[0] == 1


def test_a_look_away_ends_the_trial():
    Path("own.yaml").write_text(STUDY.replace("keep_order: true", "look_away_ms: 320"))
    blind = evaluate(load_study("own.yaml").remove("*.visual"), participants=1, jobs=1)
    assert blind["trials"].duration_ms.tolist() == [320, 320, 400, 400]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("trials.csv", ",1000", ",700", "trials.csv:3: .*within the trial's 700 ms"),
        ("trials.csv", "27.5", "999", "trials.csv:2: color runs from"),
        ("trials.csv", "ball,,,a", "ball,,90,a", "trials.csv:4: 'ball' has another color"),
        ("own.yaml", "Bosa", "boza", "own.yaml:5: .*Did you mean 'bosa'"),
        ("own.yaml", "restore: training", "restore: test", "own.yaml:13: no earlier phase"),
        ("own.yaml", "positions: 7", "positions: 700", "own.yaml:8: .*from 1 to 100"),
    ],
)
def test_a_mistake_is_refused_at_its_line(file, old, new, message):
    Path(file).write_text(Path(file).read_text().replace(old, new))
    with pytest.raises(DftError, match=message):
        evaluate("own.yaml", participants=1)

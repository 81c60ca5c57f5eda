"""Following a participant: the study's own names, captions and maps on the page."""

import numpy as np
import pytest
from manual import blocks
from numpy.testing import assert_allclose
from test_viewer import MODEL, Driver

from dftgraph import Event, Simulation, load, loads
from dftgraph.study import PARADIGMS, Matrix, Named, Narrator, Paradigm, Trial, load_study, name_of

PLACES = {"<i>near": 10, "far": 30}


class Places(Narrator):
    def caption(self, trial):
        return f"a flash at {trial.detail}"

    def names(self, trial, model):
        return [Named("flash", name, {"space": place}) for name, place in PLACES.items()]

    def maps(self, trial, simulation):
        values = simulation["habit"][None, [place - 1 for place in PLACES.values()]]
        return {"Habit": Matrix(("trace", "place"), ("habit",), tuple(PLACES), values)}


class Flashes(Paradigm):
    narrator = Places()

    def __init__(self, design, context):
        self.follow = {}

    def trials(self, random):
        return [
            Trial((Event("flash", 0, 20, {"space": place}),), 30, detail=name)
            for name, place in PLACES.items()
        ]


def write_study(folder, model):
    (folder / "model.yaml").write_text(model)
    study = "model: model.yaml\nconditions: {a: {}, b: {}}\nparadigm: flashes\ndesign: {}"
    (folder / "flashes.yaml").write_text(study)
    return {"model": folder / "model.yaml", "study": folder / "flashes.yaml"}


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.setitem(PARADIGMS, "flashes", Flashes)
    return Driver(**write_study(tmp_path, MODEL), folder=tmp_path, condition="b", participant=4)


def test_a_paradigm_gives_the_page_its_names_captions_and_maps(session):
    header, arrays = session.look(35)
    assert header["layout"]["subject"] == "Study flashes, condition b, participant 4, seed 0"
    assert header["layout"]["trials"][1] == "Trial 2: a flash at far"
    assert header["status"]["showing"] == ["flash “far”"]
    assert header["namedPlaces"] == {"space": [[10, "<i>near"], [30, "far"]]}
    assert header["maps"][0]["columns"] == list(PLACES)
    assert_allclose(arrays["map Habit"][0], session.simulation["habit"][[9, 29]], rtol=1e-6)
    assert arrays["map Habit"].max() > 0.1


def test_the_page_is_told_when_the_trials_are_finished(session):
    def finished(steps):
        return session.look(steps)[0]["status"]["finished"]

    assert [finished(steps) for steps in (30, 29, 1, 50)] == [False, False, True, True]
    session.do("repeat", on=True)
    assert not finished(0)
    session.do("choose_trial", trial=None)
    session.do("repeat", on=False)
    assert not finished(1)


@pytest.mark.parametrize(
    "command",
    [
        {"action": "switch", "node": "flash", "on": False},
        {"action": "switch", "node": "second", "on": False},
        {"action": "tune", "node": "flash", "keys": ["amplitude"], "text": "0"},
    ],
)
def test_an_event_that_reaches_nothing_is_not_on(tmp_path, command):
    session = Driver(loads(MODEL), tmp_path)
    session.do("place", field="second", position={"space": 5})
    assert session.look(1)[0]["status"]["showing"] == ["flash"]
    session.do(**command)
    assert session.look(1)[0]["status"]["showing"] == []


def test_the_narrator_of_the_manual():
    exec(blocks("docs/viewer.md", "python")[-1], example := {})
    narrator, model = example["Hiding"].narrator, load("a-not-b")
    assert name_of(model.events[0], narrator.names(None, model)) == "A"
    simulation = Simulation(model, engine="numpy")
    simulation["habit"] = model.dimensions["space"].coordinates
    assert narrator.maps(None, simulation)["The habit"].values.tolist() == [[30, 70]]


def panel_texts(session):
    (drawn,) = session.look()[0]["panels"]
    return [text for _, _, text in drawn["shapes"] if text]


def test_the_wolves_panel_without_a_study(tmp_path):
    session = Driver("wolves", tmp_path, "compiled")
    assert panel_texts(session) == ["silence", "looks away"]
    session.do("place", field="color.visual", position={"color": 44, "space": 90})
    session.do("place", field="word_field", position={"word": 3})
    while session.simulation["look.right"] < 0:
        assert session.simulation.step < 500
        session.advance(5)
    assert panel_texts(session) == ["hears the word at 3", "looks at the object at 90"]
    for node in ("retinal_attention", "word"):
        session.do("switch", node=node, on=False)
    assert panel_texts(session) == ["silence", "looks away"]


def test_the_wolves_panel_and_map_use_the_names_of_the_study(tmp_path):
    session = Driver("wolves", tmp_path, "compiled", study="smith-yu")
    session.player.restart(33)  # a test trial, without the training before it
    session.advance(70)
    labels, simulation = session.player.trial.labels, session.simulation
    left, right, word = labels["object_left"], labels["object_right"], labels["words"]
    assert f"word “{word}”, objects “{left}” “{right}”, target “{word}”" in session.player.menu[33]

    space = simulation.model.dimensions["space"].coordinates
    for place, seen in (
        (12, f"object “{left}”"),
        (89, f"object “{right}”"),
        (50, "an empty place"),
    ):
        simulation["retinal_attention"] = 5 - abs(space - place)
        *screen, hears, looks = panel_texts(session)
        assert (hears, looks) == (f"hears word “{word}”", f"looks at {seen}")
    assert screen == ([left, "target", right] if left == word else [left, right, "target"])

    # Bind the word that is heard to the color of the object on the right, and to nothing else.
    heard, shown = (
        max(
            (e for e in simulation.active_events if e.stimulus == name),
            key=lambda e: e.position.get("space", 0),
        )
        for name in ("word", "object")
    )
    trace = np.zeros_like(simulation["color.word_binding_trace"])
    simulation["shape.word_binding_trace"] = trace
    trace[round(shown.position["color"]) - 1, round(heard.position["word"]) - 1] = 0.8
    simulation["color.word_binding_trace"] = trace
    header, arrays = session.look()
    ((about,), (values,)) = header["maps"], arrays.values()
    assert (
        values[about["rows"].index(word), about["columns"].index(right)]
        == values.sum()
        == np.float32(0.4)
    )

    assert about["marks"] == np.flatnonzero(np.eye(6)).tolist()

    session.do("switch", node="color.word_binding", on=False)
    session.do("switch", node="shape.word_binding", on=False)
    (values,) = session.look()[1].values()
    assert np.isnan(values).all() and not session.messages


@pytest.mark.parametrize("name", ["smith-yu", "yurovsky", "kachergis", "mather-plunkett"])
def test_every_event_of_a_looking_study_has_the_name_that_its_trial_gives(name):
    setup = load_study(name).setup()
    for trial in setup.trials(participant=2, seed=1):
        names, listed = setup.paradigm.narrator.names(trial, setup.model), trial.detail.listed
        on_screen = [] if trial.detail.phase.recall else listed.objects
        for stimulus, expected in (("word", listed.words), ("object", on_screen)):
            found = {name_of(event, names) for event in trial.events if event.stimulus == stimulus}
            assert found == set(filter(None, expected))

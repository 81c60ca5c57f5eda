"""NumPy's numbers and arrays work wherever a number or a list does."""

import numpy as np

from dftgraph import Event, Model, loads
from dftgraph.extending import locate, read_table, spelling, validate
from dftgraph.files.yaml import parse_yaml
from dftgraph.nodes.dimensions import Axis

MODEL = loads("""
    dimensions: {x: {sites: 20}}
    nodes:
      cue: {type: stimulus, event: cue, to: u, sigma: 2}
      u: {type: field, over: [x]}
      v: {type: field, over: [x]}
""")


def test_a_model_is_built_and_edited():
    def built(whole, real, many):
        field = {"type": "field", "over": many(["x"]), "h": real(-2.5)}
        model = Model({"x": {"sites": whole(20)}}, {"u": field}, dt=real(0.5)).add("v", field)
        model = model.add("w", field).connect("u", many(["v", "w"]), gain=real(0.25))
        return model.set({"u.tau": whole(8)}, ms_per_unit=whole(2)).remove(*many(["w"]))

    assert built(np.int64, np.float32, np.array).to_yaml() == built(int, float, list).to_yaml()


def test_a_time_is_counted_in_steps():
    assert MODEL.steps_in(np.float32(7.5)) == 7
    assert Event("cue", np.int64(2), np.float32(3)).span(np.float32(0.5)) == (4, 10)


def test_an_event_is_read_and_saved():
    row = {"stimulus": "cue", "onset_ms": np.int64(2), "duration_ms": np.float32(3)}
    event = Event.from_row(row | {"x": np.int32(5)})
    assert event == Event("cue", 2, 3, {"x": 5})
    given = Event("cue", np.int64(2), np.float32(3), {"x": np.int32(5)})
    model = Model.from_document(MODEL.document() | {"events": [given]})
    assert loads(model.to_yaml()).events == (event,)


def test_a_table_is_read(tmp_path):
    (path := tmp_path / "t.csv").write_text("Word,Score\nDog,2\n")
    (row,) = read_table(path, np.array(["word"]), np.array(["score", "age"]))
    assert row.name("word", np.array(["cat", "dog"])) == "dog"
    assert spelling("Cat", np.array(["cat", "dog"])) == "cat"


def test_a_part_of_a_file_is_located_and_checked():
    data = parse_yaml("items:\n- {a: 1}\n- {a: 2}", "f.yaml")
    assert str(locate(data, "items", np.int64(1))) == "f.yaml:3"
    assert validate(Axis, {"sites": np.int64(4), "ring": np.True_}, "x") == Axis(sites=4, ring=True)

"""Events tables as people save them."""

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

import dftgraph
from dftgraph import DftError, Event, loads, read_events

MODEL = loads("""
ms_per_unit: 8
dimensions: {space: {sites: 30}, word: {sites: 5, ring: true}}
nodes:
  dot: {type: stimulus, event: dot, over: space, sigma: 2}
  sound: {type: stimulus, event: word, over: word, sigma: 0}
  beep: {type: stimulus, event: beep, over: []}
""")
HEADER = "stimulus,onset_ms,duration_ms,space,word,amplitude\n"
CLEAN = HEADER + "dot,0,4000,10.5,,-1.125\nword,500,1000,,3,\n"
NOTED = "stimulus,onset_ms,duration_ms,notes\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
EVENTS = [Event("dot", 0, 4000, {"space": 10.5}, -1.125), Event("word", 500, 1000, {"word": 3})]


@pytest.fixture
def read(tmp_path):
    def read(text, model=MODEL):
        (tmp_path / "e.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_events(tmp_path / "e.csv", model)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").upper().replace("_MS", " (ms)"),
        CLEAN.replace("-", "\N{MINUS SIGN}").replace("10.5", '"10.5"'),
        CLEAN.replace("amplitude", "amplitude,Notes").replace("125", '125,"first, then"'),
        CLEAN.replace("amplitude", "amplitude,Notes").replace("125", '125,"first,\nthen, 2"'),
        SEMICOLONS.replace("amplitude", "amplitude;Notes").replace("125", '125;"first,"'),
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        "Trial 1,,,\n\n" + CLEAN.replace("\n", ",,\n,,,\n"),
    ],
)
def test_every_usual_form_reads_alike(read, text):
    assert read(text) == EVENTS


def test_position_columns_are_needed_only_where_they_place_something(read):
    assert read("stimulus;onset_ms;duration_ms\nbeep;8,25;16") == [Event("beep", 8.25, 16)]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (HEADER + "dto,0,8,1", 2, "Did you mean 'dot'"),
        (HEADER + "sound,0,8,,1", 2, "Write 'word'"),
        (HEADER + "dot,0,8", 2, "position along 'space'"),
        (HEADER + "dot,0,8,1,2", 2, "no position along 'word'"),
        (HEADER + "word,0,8,,6", 2, "from 1 to 5, not 6"),
        (HEADER + "beep,-8,8", 2, "onset_ms should be greater"),
        (HEADER + "beep,0,", 2, "'duration_ms' is missing"),
        (HEADER + "beep,0,4", 2, "a step is 8 ms"),
        (HEADER + "\nbeep,0,8 ms", 3, "plain number"),
        (HEADER + 'beep,0,"4,000"', 2, "could mean 4 or 4000"),
        (HEADER.replace(",", ";") + "beep;0;4.000", 2, "could mean 4 or 4000"),
        (HEADER.replace(",", ";") + "beep;0,5;4.000;;;1.5", 2, "could mean 4 or 4000"),
        (HEADER + "dot,0,8,1,,2,5", 2, "under no column"),
        ("beep,0,8\n" + HEADER, 1, "above the header"),
        (HEADER.replace("amplitude", "amplitud"), 1, "Did you mean 'amplitude'"),
        (HEADER.replace("word", "space"), 1, "twice"),
        ("stimulus,onset_ms\nbeep,0", 1, "lacks the column 'duration_ms'"),
        (NOTED + 'beep,0,8,"big one\nbeep,8,8,second\nbeep,16,8,third\n', 2, "a quote"),
        (NOTED + 'beep,0,8,"two\nlines"\nbeep,8,8,"last', 4, "a quote"),
        (NOTED + 'beep,0,8,"big one\nbeep,8,8,second\nbeep,16,8,"third"\n', 2, "a quote"),
        (NOTED + 'beep,0,8,"big one\nbeep,8,8,5"\n', 2, "a quote"),
        pytest.param(NOTED + 'beep,0,8,"big\n' + "beep,8,8,\n" * 20_000, 2, "a quote", id="long"),
        (NOTED + 'bepe,0,8,"two\nlines"', 2, "Did you mean 'beep'"),
        ("", 1, "found no header"),
    ],
)
def test_bad_table(read, text, line, cause):
    with pytest.raises(DftError, match=rf"e\.csv:{line}: .*{cause}"):
        read(text)


def test_another_encoding_is_named(read):
    with pytest.raises(DftError, match="CSV UTF-8"):
        read(CLEAN.encode("utf-16"))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path / "e.xlsx")
    return path / "e.xlsx"


SHEET = [
    ["Trial 1"],
    [],
    HEADER.strip().split(","),
    ["dot", 0, 4000, 10.5, None, -1.125],
    ["word", "500", 1000.0, None, 3.0000000000000004],
]


def test_a_workbook_is_read_from_the_sheet_that_holds_the_table(tmp_path):
    events = read_events(workbook(tmp_path, about=[["Notes on", "stimulus"]], one=SHEET), MODEL)
    assert events == EVENTS and [event.at.line for event in events] == [4, 5]


@pytest.mark.parametrize(
    ("sheets", "cause"),
    [
        ({"one": SHEET, "two": SHEET}, "'one' and 'two' both"),
        ({"one": [*SHEET, ["beep", 0, 8, None, None, "=1+1"]]}, "xlsx:6: the formula in one!F6"),
        ({"one": [*SHEET[:3], ["beep", 0, "4.000"]]}, "xlsx:4: .*could mean 4 or 4000"),
        ({}, "found no header"),
    ],
)
def test_bad_workbook(tmp_path, sheets, cause):
    with pytest.raises(DftError, match=cause):
        read_events(workbook(tmp_path, **sheets), MODEL)


def test_a_text_file_under_the_name_of_a_workbook_is_refused(tmp_path):
    (tmp_path / "e.xlsx").write_text(CLEAN)
    with pytest.raises(DftError, match="not a whole"):
        read_events(tmp_path / "e.xlsx", MODEL)


def test_a_table_may_spell_an_accent_otherwise_than_the_model(read):
    model = MODEL.set({"beep.event": "b\u00e9p"})
    assert read(NOTED + "be\u0301p,0,8", model) == [Event("b\u00e9p", 0, 8)]


def test_a_table_still_reads_after_its_stimulus_is_removed(read):
    assert read(CLEAN, MODEL.remove("sound")) == EVENTS


@pytest.mark.parametrize(("onset", "duration"), [(0, 8), (7, 1), (8, 23), (12, 20), (70, 500)])
def test_which_updates_feel_an_event(engine, onset, duration):
    felt = dftgraph.run(MODEL, 10, [Event("beep", onset, duration)], "beep", engine=engine)["beep"]
    update = np.arange(1, 11)
    assert_array_equal(felt, (update >= onset // 8 + 1) & (update <= (onset + duration) // 8))

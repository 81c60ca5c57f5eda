"""Every kind of table, as Excel, R and pandas save it."""

import re
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from openpyxl.worksheet.cell_range import CellRange

from dftgraph import DftError, Event, evaluate, load, load_study, read_events
from dftgraph.extending import spelling

EVENTS = [["stimulus", "onset_ms", "duration_ms", "space"], ["target", 0, 500, 30]]
TRIALS = [
    ["condition", "phase", "object_1", "object_2", "word_1", "word_2"],
    *(["a", "training", k, k + 1, k, k + 1] for k in (1, 3)),
    *(["b", "training", k, k + 2, k, k + 2] for k in (1, 2)),
]
STUDY = """\
model: selection
design:
  trials: {choose: {duration_ms: 10}}
  measures: {left: {node: choice, below: 50}}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="t.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def workbook(rows, merge=(), hide=(), **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for coordinate, value in cells.items():
        book.active[coordinate] = value
    book.active.merged_cells.ranges = {CellRange(area) for area in merge}
    for line in hide:
        book.active.row_dimensions[line].hidden = True
    book.save("t.xlsx")
    return "t.xlsx"


def with_results(file, results, asks_for_calculation):
    """Store a result for each formula, which openpyxl does not."""
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(file, "w") as archive:
        for name, xml in parts.items():
            xml = re.sub(r"</f><v ?(/>|></v>)", lambda _: f"</f><v>{results.pop(0)}</v>", xml)
            if not asks_for_calculation:
                xml = xml.replace('fullCalcOnLoad="1"', "")
            archive.writestr(name, xml)
    return file


def events(file):
    return read_events(file, load("selection"))


def trials(file):
    study = load_study("cross-situational").set({"trials": str(Path(file).resolve())})
    return {name: [t.labels for t in study.trials(name)] for name in study.conditions}


def human(file, more=""):
    study = load_study(saved(f"{STUDY}{more}human: {file}\n", "study.yaml"))
    return [(each.condition, each.value, each.se, each.paper) for each in study.file.human]


def individuals(file):
    text = f"{STUDY}individuals: {{target.amplitude: {{table: {file}}}}}\n"
    tables = evaluate(saved(text, "study.yaml"), participants=2, jobs=1, engine="numpy")
    return tables["participants"]["target.amplitude"].tolist()


def test_a_merged_cell_counts_in_each_of_its_rows():
    filled = trials(workbook(TRIALS))
    assert trials(workbook(TRIALS, merge=["A2:A3", "A4:A5"], A3=None, A5="hidden")) == filled
    table = pd.DataFrame(TRIALS[1:], columns=TRIALS[0])
    table.set_index(["condition", "phase", "object_1"]).to_excel("t.xlsx", engine="openpyxl")
    assert trials("t.xlsx") == filled


def test_a_merged_title_or_header_is_no_row():
    rows = [["Experiment", 2], EVENTS[0], [], EVENTS[1]]
    assert len(events(workbook(rows, merge=["B1:D1", "A2:A3"]))) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"merge": ["B2:C2"]}, "xlsx:2: the merged cell Sheet!B2:C2 spans"),
        ({"merge": ["A2:XFD1048576"]}, "merged cells than the limit"),
        ({"hide": [2]}, "xlsx:2: row 2 of Sheet is hidden"),
        ({"D2": "#N/A"}, "xlsx:2: space holds the spreadsheet's error"),
        ({"D2": pd.Timestamp("2024-05-01")}, "xlsx:2: space holds the date"),
        ({f"XFD{line}": "" for line in range(3, 70)}, "more cells than the limit"),
    ],
)
def test_an_unclear_workbook_is_refused(change, cause):
    with pytest.raises(DftError, match=cause):
        events(workbook(EVENTS, **change))


@pytest.mark.parametrize(
    ("results", "asks"),
    [([0, 0], True), ([0, 500], True), ([0, 0], False)],
    ids=["XlsxWriter", "XlsxWriter with one value", "then saved by LibreOffice"],
)
def test_a_formula_that_was_never_calculated_is_refused(results, asks):
    file = workbook([*EVENTS, ["target", "=B2+C2", "=C2", 70]])
    with pytest.raises(DftError, match=r"xlsx:3: the formula in Sheet!B3"):
        events(with_results(file, results, asks))


def test_a_calculated_formula_counts_even_if_it_gives_0():
    file = with_results(workbook([*EVENTS, ["target", "=B2", "=C2", 70]]), [0, 500], False)
    assert events(file)[1] == Event("target", 0, 500, {"space": 70})


def test_a_number_in_a_workbook_is_clear_whatever_is_typed_beside_it():
    file = workbook(EVENTS, B2=8.125, C2="500.5", D2="30.125")
    assert events(file) == [Event("target", 8.125, 500.5, {"space": 30.125})]


@pytest.mark.parametrize(
    ("separator", "onset"), [(";", "1,500"), (";", "1.500"), (",", "1.500"), (" ", "1.500")]
)
def test_a_thousands_separator_is_no_decimal_mark(separator, onset):
    text = "stimulus|onset_ms|duration_ms|space\ntarget|{}|500|30".replace("|", separator)
    with pytest.raises(DftError, match=r"csv:2: onset_ms .* could mean 1.5 or 1500"):
        events(saved(text.format(onset)))
    assert events(saved(text.format(onset) + f"{onset[1]}5"))[0].onset_ms == 1.5


@pytest.mark.parametrize(
    "text",
    [
        '"","measure","value","se","paper"\n"1","left",0.8,NA,NA\n"2",NA,NA,NA,NA\n',
        '"";"measure";"value";"se"\n"1";"left";0,8;NA\n',
        '"measure" "value" "se"\n"1" "left" 0.8 NA\n',
        '"value"\t"measure"\t"se"\n"7"\t0.8\t"left"\tNA\n',
        "measure\tvalue\tse\n1\tleft\t0.8\tNA\n",
        "condition,measure,value,se,paper\nNA,left,0.8,NA,NA\n",
        ",Unnamed: 0,measure,value,se\n0,0,left,0.8,\n1,1,,,\n",
        "measure,value\nleft,80%\n",
        "Measure value se by paper\nmeasure,value\nleft,0.8\n",
    ],
)
def test_human_values_as_r_and_pandas_save_them(text):
    assert human(saved(text)) == [("all", 0.8, None, "")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("measure,value,se\nleft,0,8,\n", "'0,8' may be one number"),
        ("measure,value,se\nleft,1,500,\nleft,0.5,\n", "'1,500' may be one number"),
        ("measure value se paper\nleft 0.8 2008\n", "write NA for an empty cell"),
        ("measure,value,se\nleft,80%,2\n", "both value and se with %"),
        (",measure,value\nold,left,0.8\nold,left,0.7\n", "'old' stands under no column"),
        ("measure,value,paper\nleft,0.8,#REF!\n", "paper holds the spreadsheet's error"),
    ],
)
def test_unclear_human_values_are_refused(text, cause):
    with pytest.raises(DftError, match=f"csv:2: .*{cause}"):
        human(saved(text))


def test_a_condition_may_be_called_na_or_by_a_number():
    text = "condition,measure,value,paper\nNA,left,0.8,Yu\N{NO-BREAK SPACE}2008\n2.0,left,0.7\n"
    values = human(saved(text), "conditions: [NA, '2']\n")
    assert values == [("NA", 0.8, None, "Yu 2008"), ("2", 0.7, None, "")]


def test_r_tells_a_word_called_na_from_no_word():
    header = '"","phase","object_1","object_2","word_1","word_2"\n'
    from_r = header + '"1","training",1,2,"NA","2"\n"2","training",1,NA,"NA",NA\n'
    clean = "phase,object_1,object_2,word_1,word_2\ntraining,1,2,na,2\ntraining,1,,na,\n"
    assert trials(saved(from_r)) == trials(saved(clean))
    with pytest.raises(DftError, match="csv:2: word_1 is 'NA', which may be a name"):
        trials(saved(from_r.replace('"', "")))


def test_a_condition_named_only_in_its_first_row_is_refused():
    text = "condition,phase,object_1,word_1\na,training,1,1\n,training,2,2\nb,training,1,2\n"
    assert list(trials(saved(text))) == ["a", "b"]
    with pytest.raises(DftError, match=r"csv:3: condition is empty.*may mean 'a'"):
        trials(saved(text + ",training,2,1\n"))


def test_a_sign_is_part_of_a_name():
    text = "condition,phase,object_1,word_1\n-5,training,1,1\n5,training,2,2\n"
    assert list(trials(saved(text))) == ["-5", "5"]
    assert spelling("CS-", ["CS", "CS+"]) is None
    assert spelling("Onset-MS", ["onset_ms"]) == "onset_ms"


def test_individuals_as_r_saves_them():
    text = '"participant" "target.amplitude" "condition"\n"1" 2 6.5 NA\n"2" 1 7 NA\n'
    assert individuals(saved(text)) == [7, 6.5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("participant,target.amplitude\n1,2,5\n2,1,5\n", "csv:2: .*under no column"),
        ("participant,target.amplitude,Conditions\n1,2,x\n2,1,x\n", "meant to be 'condition'"),
    ],
)
def test_unclear_individuals_are_refused(text, cause):
    with pytest.raises(DftError, match=cause):
        individuals(saved(text))


def test_the_index_of_joined_tables_is_skipped():
    table = pd.DataFrame([EVENTS[1]] * 2, columns=EVENTS[0])
    pd.concat([table, table]).to_csv("t.csv")
    assert events("t.csv") == [Event("target", 0, 500, {"space": 30})] * 4


def test_a_bids_file_is_named():
    with pytest.raises(DftError, match=r"tsv:1: this is a BIDS .*times 1000"):
        events(saved("onset\tduration\ttrial_type\n1.2\t0.5\ttarget\n", "events.tsv"))


@pytest.mark.parametrize(
    ("name", "text", "simulator"),
    [
        ("a.json", '{"steps": {"cedar.dynamics.NeuralField": {"name": "u"}}}', "cedar"),
        ("a.json", '[{"uniqueName": "u", "tau": 25}]', "dnf-composer"),
        ("a.dnf", '{"deltaT": 1, "elements": [{"uniqueName": "u"}]}', "dnf-composer"),
    ],
)
def test_the_file_of_another_simulator_is_named(name, text, simulator):
    with pytest.raises(DftError, match=f"this is a {simulator} file.*as YAML"):
        load(saved(text, name))

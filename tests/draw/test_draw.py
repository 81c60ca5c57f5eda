import io
import re
from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pygraphviz
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from dftgraph import InputError, Model, ModelError, load
from dftgraph.draw import diagram
from dftgraph.draw.layout import lay_out
from dftgraph.draw.schematic import schematic_of
from dftgraph.draw.style import FORMS, GREY, LINES
from dftgraph.figures import fonts
from dftgraph.figures.figure_size import Printing
from dftgraph.nodes import NODE_TYPES, Node, Port, register
from dftgraph.report.page import Architecture, Pictures

SVG = "{http://www.w3.org/2000/svg}"
GREEN, RED = LINES["excites"].colour, LINES["inhibits"].colour
LINE = {"type": "field", "over": ["x"]}


def model_of(nodes, *connections):
    links = [{"from": a, "to": b, **rest} for a, b, rest in connections]
    return Model({"x": {"sites": 9}}, nodes, links)


def pair(forward, back=None):
    links = [("a", "b", forward)] + ([("b", "a", back)] if back else [])
    return model_of({"a": LINE, "b": LINE}, *links)


def parts(picture, name, kind=""):
    """The SVG groups that stand for a node."""
    groups = {group.get("id"): group for group in ElementTree.fromstring(picture.svg()).iter()}
    return [groups[i] for i, names in picture.elements.items() if name in names and kind in i]


def strokes(group):
    return {shape.get("stroke") for shape in group.iter()} - {None, "none"}


def words(picture):
    return [text.text for text in ElementTree.fromstring(picture.svg()).iter(f"{SVG}text")]


@pytest.fixture(scope="module")
def wolves():
    return load("wolves")


def test_the_wolves_overview_is_small_and_accounts_for_every_node(wolves):
    picture = diagram(wolves)
    assert {name for names in picture.elements.values() for name in names} == set(wolves.nodes)
    assert all(re.fullmatch(r"[a-z]+\d+", key) for key in picture.elements)
    assert all(picture.svg().count(f'id="{key}"') == 1 for key in picture.elements)
    assert sum(key.startswith("arrow") for key in picture.elements) < 45
    assert set("ABCDEFGHIJKLMNOPQR") <= set(words(picture))
    legend = {"excitatory", "inhibitory", "node", "1-D field", "2-D field", "with memory trace"}
    assert legend <= set(words(picture))
    assert ["color.visual", "shape.visual"] in picture.elements.values()
    assert len(parts(picture, "transform.back", "box")) == 1
    assert int(ElementTree.fromstring(picture.svg()).get("width").removesuffix("pt")) < 1200


@pytest.mark.parametrize(
    ("parameters", "sign"),
    [
        ({"gain": 2, "sigma": 1}, "excites"),
        ({"gain": -2}, "inhibits"),
        ({"gain": 0, "global": -1}, "inhibits"),
        ({"gain": -1, "kernel": [{"gain": -3}]}, "excites"),
        ({"gain": 2, "global": -1}, "mixed"),
        ({"kernel": [{"gain": 3, "sigma": 1}, {"gain": -2, "sigma": 2}]}, "mixed"),
        ({"taps": [-1, 0, -1]}, "inhibits"),
        ({"type": "weights", "weights": (-np.eye(9)).tolist()}, "inhibits"),
        ({"gain": 0}, "silent"),
    ],
)
def test_an_arrow_has_the_colour_of_its_effect(parameters, sign):
    (arrow,) = parts(diagram(pair(parameters)), "a->b")
    assert strokes(arrow) == {LINES[sign].colour}


def test_signs_multiply_along_a_chain_and_from_a_negative_stimulus():
    nodes = {
        "a": LINE,
        "b": LINE,
        "first": {"type": "projection", "from": "a", "gain": -1},
        "second": {"type": "projection", "from": "first", "to": "b", "gain": -2},
        "off": {"type": "stimulus", "to": "a", "amplitude": -3, "during": [0, 5]},
    }
    picture = diagram(model_of(nodes))
    assert parts(picture, "first")[0].get("id") == parts(picture, "second")[0].get("id")
    assert strokes(*parts(picture, "first")) == {GREEN}
    assert strokes(*parts(picture, "off", "arrow")) == {RED}


def test_each_end_of_a_reciprocal_link_shows_its_own_sign():
    picture = diagram(pair({"gain": 1}, {"gain": -1}))
    (link,) = parts(picture, "a->b")
    assert picture.elements[link.get("id")] == ["a->b", "b->a"]
    dot, head = link.find(f".//{SVG}ellipse"), link.find(f".//{SVG}polygon")
    assert (dot.get("fill"), head.get("fill")) == (RED, GREEN)

    def distance(name):
        text = parts(picture, name, "box")[0].find(f".//{SVG}text")
        return sum(abs(float(text.get(v)) - float(dot.get(f"c{v}"))) for v in "xy")

    assert distance("a") < distance("b")


def test_only_the_detailed_level_has_gains_widths_boosts_and_traces():
    model = pair({"gain": 2.5, "sigma": 3}, {"gain": -4}).set({"a.tau": 7})
    model = model.add("boost", {"type": "stimulus", "to": "a"})
    model = model.add("memory", {"type": "trace", "from": "a", "to": "a"})
    sigma, tau, minus = "\u03c3", "\u03c4", "\u2212"
    details = {f"2.5 {sigma}3", f"{minus}4", f"{tau} 7", "boost", "memory"}
    assert details <= set(words(diagram(model, detail=True)))
    assert not details & set(words(diagram(model)))


def test_a_trace_that_serves_another_field_is_not_a_badge():
    model = pair({"gain": 1}).add("memory", {"type": "trace", "from": "a", "to": "b"})
    assert "memory" in words(diagram(model))


def test_copies_are_stacked_only_where_they_would_be_drawn_alike():
    nodes = dict.fromkeys(["hub", "p.u", "q.u"], LINE)
    model = model_of(nodes, ("hub", "p.u", {"gain": 1}), ("hub", "q.u", {"gain": 2}))

    def stacked(picture):
        return ["p.u", "q.u"] in picture.elements.values()

    assert stacked(diagram(model))
    assert not stacked(diagram(model, detail=True))
    assert not stacked(diagram(model.set({"hub->q.u.gain": -1})))
    assert not stacked(diagram(model.connect("p.u", "q.u").connect("q.u", "p.u")))


def test_the_box_of_a_stack_is_drawn_over_the_outline_behind_it():
    nodes = dict.fromkeys(["hub", "p.u", "q.u"], LINE)
    picture = diagram(model_of(nodes, ("hub", "p.u", {}), ("hub", "q.u", {})))
    drawn = ElementTree.fromstring(picture.svg()).iter()
    behind, box = (g for g in drawn if picture.elements.get(g.get("id")) == ["p.u", "q.u"])
    assert behind.find(f".//{SVG}text") is None and box.find(f".//{SVG}text") is not None


def test_focus_keeps_a_node_and_its_neighbours():
    model = model_of(
        dict.fromkeys("abcd", LINE), *((a, b, {}) for a, b in ("ab", "bc", "cd", "ac"))
    )
    shown = {name for names in diagram(model, focus="b").elements.values() for name in names}
    assert shown == {"a", "b", "c", "a->b", "b->c"}
    shown = {name for names in diagram(model, focus="c->d").elements.values() for name in names}
    assert shown == {"c", "d", "c->d"}
    with pytest.raises(ModelError, match="no node named 'e'"):
        diagram(model, focus="e")


def test_a_removal_greys_out_its_dependants_and_moves_nothing(wolves):
    picture = diagram(wolves, remove="*.contrast")
    gone = {*wolves.select("*.contrast"), *wolves.dependants("*.contrast")}
    groups = {group.get("id"): group for group in ElementTree.fromstring(picture.svg()).iter()}
    for key, names in picture.elements.items():
        if names[0] in gone and "boost" not in names[0]:
            assert strokes(groups[key]) == {GREY}, names
        elif gone.isdisjoint(names):
            assert GREY not in strokes(groups[key]), names
    assert strokes(*parts(picture, "color.contrast_trace")) == {GREY}

    def places(each):
        graph = pygraphviz.AGraph(string=each.dot)
        shown = [part.attr for part in (*graph.nodes(), *graph.edges())]
        return {part["id"]: part["pos"] for part in shown if part["id"] in each.elements}

    assert places(picture) == places(diagram(wolves)) != {}


def test_a_removal_from_one_copy_or_one_direction_is_not_shown_as_whole(wolves):
    picture = diagram(wolves, remove=["shape.word_binding->shape.contrast"])
    (arrow,) = parts(picture, "shape.word_binding->shape.contrast")
    assert strokes(arrow) == {GREEN}
    assert arrow.find(f".//{SVG}path").get("stroke-dasharray")
    assert "partly removed" in words(picture)
    (link,) = parts(diagram(pair({"gain": 1}, {"gain": -1}), remove="a->b"), "a->b")
    assert strokes(link) == {GREY, RED}


@pytest.mark.parametrize("detail", [False, True])
@pytest.mark.parametrize("name", ["<b>u</b>", r"a\N\l", "v\\", 'q"];x[', "&amp;", "u:v", "ü→[1]"])
def test_names_stay_text(name, detail):
    model = model_of({name: LINE | {"label": name, "group": name}, "b": LINE}, (name, "b", {}))
    picture = diagram(model, detail=detail)
    assert words(picture).count(name) == 3
    (box,) = parts(picture, name, "box")
    assert box.find(f".//{SVG}a").get("{http://www.w3.org/1999/xlink}title") == name.replace(
        "\\", "\u29f5"
    )


def test_a_users_type_is_drawn_by_its_kind(request):
    request.addfinalizer(lambda: [NODE_TYPES.pop(name) for name in ("mirror", "synapse")])

    @register("mirror")
    class Mirror(Node):
        kind = "transform"
        source: Port
        blur: float = 0

    @register("synapse")
    class Synapse(Node):
        kind = "projection"
        source: Port
        gain: float = 1

    nodes = {
        "a": LINE,
        "m": {"type": "mirror", "from": "a", "blur": 2},
        "s": {"type": "synapse", "from": "m", "to": "a", "gain": -2},
    }
    picture = diagram(model_of(nodes), detail=True)
    assert strokes(*parts(picture, "m", "box")) == {FORMS["transform"].outline}
    assert strokes(*parts(picture, "s", "arrow")) == {RED}
    assert "mirror, blur 2" in words(picture)


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from(["", "p", "q"]), min_size=6, max_size=6),
    st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=14),
)
def test_nothing_overlaps_and_each_arrow_ends_on_its_target(groups, links):
    nodes = {f"n{i}": LINE | {"group": group} for i, group in enumerate(groups)}
    drawn = schematic_of(
        model_of(nodes, *((f"n{a}", f"n{b}", {}) for a, b in sorted(links))), False
    )
    layout = lay_out(drawn)

    def gap(a, b):
        return max(
            abs(a.x - b.x) - (a.width + b.width) / 2, abs(a.y - b.y) - (a.height + b.height) / 2
        )

    for places in (layout.boxes, layout.frames):
        assert all(gap(a, b) > 0 for a, b in combinations(places.values(), 2))
    for group, frame in layout.frames.items():
        for key, place in layout.boxes.items():
            assert (gap(frame, place) < 0) == (drawn.boxes[key].group == group)
    for arrow, route in zip(drawn.arrows, layout.routes, strict=True):
        tip, *points = (np.array(point.split(",")[-2:], float) for point in route.split())
        along = np.linspace(points[:-1], points[1:], 30).reshape(-1, 2)
        for key, (x, y, width, height) in layout.boxes.items():
            outside = np.max(abs(np.array([tip, *along]) - (x, y)) - (width / 2, height / 2), 1)
            assert (abs(outside[0]) < 0.1) == (key == arrow.target)
            assert (abs(outside[1]) < 0.1) == (key == arrow.source)
            assert outside.min() > -0.1


def test_ten_times_wolves_is_drawn_in_detail(wolves):
    nodes = {}
    for copy in range(10):
        for name, spec in wolves.document()["nodes"].items():
            renamed = {k: f"{spec[k]} {copy}" for k in ("from", "to", "group") if k in spec}
            nodes[f"{name} {copy}"] = spec | renamed
    large = Model.from_document(wolves.document() | {"nodes": nodes})
    picture = diagram(large, detail=True)
    assert {name for names in picture.elements.values() for name in names} == set(nodes)
    assert f'id="{list(picture.elements)[-1]}"' in picture.svg()


def test_a_model_past_the_limit_is_refused_but_can_be_focused():
    model = model_of({f"n{i}": {"type": "field"} for i in range(701)})
    with pytest.raises(InputError, match=r"701 boxes.*--focus"):
        diagram(model)
    assert list(diagram(model, focus="n5").elements.values()) == [["n5"]]


def test_a_notebook_shows_a_model_and_an_empty_one():
    assert pair({"gain": 1})._repr_svg_() == diagram(pair({"gain": 1}))._repr_svg_()
    assert words(diagram(Model())) == []


@pytest.mark.parametrize(
    ("ending", "start"),
    [("svg", b"<?xml"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digraph")],
)
def test_the_command_needs_no_graphviz_program(cli, tmp_path, monkeypatch, ending, start):
    monkeypatch.setenv("PATH", "")
    pair({"gain": 1}).save("m.yaml")
    assert "Greyed out: b, a->b" in cli("draw", "m.yaml", "--remove", "b", "-o", f"m.{ending}")
    assert (tmp_path / f"m.{ending}").read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "m.jpg"], "must end in one of .svg"),
        (["-o", "m.yaml"], "also an input"),
        (["-o", "absent/m.svg"], "no folder"),
        (["--remove", "z*"], "no node named"),
    ],
)
def test_a_mistake_writes_nothing(cli, tmp_path, arguments, message):
    pair({"gain": 1}).save("m.yaml")
    assert message in cli("draw", "m.yaml", *arguments, status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["m.yaml"]


@pytest.mark.parametrize("width", [85, 180])
def test_a_diagram_is_printed_at_the_stated_width(width):
    picture = diagram(pair({"gain": 2}))
    svg, pdf, png = (picture.content(kind, width) for kind in ("svg", "pdf", "png"))
    for pattern, content in (rb"MediaBox \[ 0 0 ([\d.]+)", pdf), (rb'width="([\d.]+)', svg):
        if found := re.search(pattern, content):  # a newer Cairo compresses a PDF's page
            assert float(found[1]) == pytest.approx(width / 25.4 * 72, abs=1)
    image = Image.open(io.BytesIO(png))
    assert image.width / image.info["dpi"][0] * 25.4 == pytest.approx(width, abs=0.2)
    assert b"<text" not in svg and b"/Type3" not in pdf


def test_a_diagram_that_cannot_fit_offers_folded_forms_that_do():
    nodes = {f"field_number_{k}": LINE | {"group": "ab"[k // 4]} for k in range(8)}
    model = model_of(nodes, *((a, b, {"gain": 2.5}) for a, b in pairwise(nodes)))
    forms = [diagram(model, detail=True), diagram(model), diagram(model, groups=True)]
    with pytest.raises(InputError, match=r"7 points.*without --detail.*--groups") as refusal:
        forms[0].content("pdf", 50)
    needs = list(map(int, re.findall(r"needs (\d+) mm", str(refusal.value))))
    for picture, width in zip(forms, needs, strict=True):
        svg = ElementTree.fromstring(picture.svg())
        smallest = min(float(text.get("font-size")) for text in svg.iter(f"{SVG}text"))
        scale = width / 25.4 * 72 / float(svg.get("viewBox").split()[2])
        assert 7 <= smallest * scale < 7.3
        assert picture.content("pdf", max(width, 50)).startswith(b"%PDF")
    assert {name for names in forms[2].elements.values() for name in names} == set(model.nodes)
    assert sum(key.startswith("arrow") for key in forms[2].elements) == 1


def test_a_character_that_no_font_has_is_printed_as_its_number(monkeypatch):
    monkeypatch.setattr(fonts, "_family_with", lambda char: None if char == "\u8272" else "")
    picture, spelled = (diagram(model_of({name: LINE})) for name in ("\u8272", "[8272]"))
    assert "\u8272" in words(picture)  # a browser has fonts of its own
    assert picture.content("png") == spelled.content("png")
    assert (picture.notices, spelled.notices) == ([fonts.MISSING_FONT], [])


def test_a_missing_font_is_reported_for_the_files_that_need_it(tmp_path, caplog):
    picture = diagram(model_of({"u": LINE | {"label": "\U0010fffd", "group": "\U0010fffc"}}))
    picture.save(tmp_path / "u.svg")
    pictures = Pictures(lambda name, content: None, Printing("pdf"))
    pictures.of_model(Architecture("u", "", picture))
    assert pictures.notices == [fonts.MISSING_FONT] and not caplog.messages
    picture.save(tmp_path / "u.pdf")
    assert caplog.messages == [fonts.MISSING_FONT]


def test_a_diagram_takes_numpy_numbers_and_arrays():
    model, names = pair({"gain": 1}), np.array(["a", "b"])
    picture = diagram(model, detail=np.True_, focus=names, remove=names[:1], weaken=names[1:])
    assert picture == diagram(model, detail=True, focus=["a", "b"], remove="a", weaken="b")
    assert picture.content("png", np.float32(120)) == picture.content("png", 120)

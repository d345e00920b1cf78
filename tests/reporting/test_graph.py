import itertools
import subprocess
from xml.etree import ElementTree

import pytest

from casebayes.model import build_model, load_model, template_names
from casebayes.reporting import graph_layout
from casebayes.reporting.graph import graph_dot, graph_svg
from casebayes.reporting.graph_layout import LayoutEdge, _program, lay_out
from tests.reporting.reading import AWKWARD, flowing


def model_of(states):
    return build_model(
        {"format": 1, "name": AWKWARD, "period_days": 7, "default_credibility": 1, "states": states}
    )


def parts(svg, tag):
    return ElementTree.fromstring(svg).findall(f".//{{*}}{tag}")


def words(svg):
    return flowing(" ".join(text.text or "" for text in parts(svg, "text")))


@pytest.mark.parametrize("name", template_names())
@pytest.mark.parametrize("show_dropout", [False, True])
def test_every_state_and_move_is_drawn_with_attributes_alone(name, show_dropout):
    model = load_model(name)
    drawn = {key: state for key, state in model.states.items() if show_dropout or not state.dropout}
    svg = graph_svg(model, show_dropout=show_dropout)
    assert len(parts(svg, "g")) == len(drawn)
    assert len(parts(svg, "path")) == sum(to in drawn for state in drawn.values() for to in state.next)
    assert all(state.label in words(svg) for state in model.states.values())
    assert "style" not in svg


def test_probabilities_are_written_as_well_as_shaded():
    svg = graph_svg(load_model("lone-actor"), {"immune": 0.3, "motivated": 0.6996, "acting_alone": 0.0004})
    assert "Motivated 70%" in words(svg)
    assert "alone 0.040%" in words(svg)
    assert "“Immune” (30%)" in words(svg)
    assert len({box.get("fill") for box in parts(svg, "rect")}) == 2


def test_arrows_point_at_their_targets():
    links = (LayoutEdge(0, 1, ""), LayoutEdge(1, 0, ""), LayoutEdge(2, 0, "5%"), LayoutEdge(1, 2, ""))
    layout = lay_out((100, 40), 3, links)

    def nearest(point):
        return min(range(3), key=lambda at: abs(complex(*layout.centres[at]) - complex(*point)))

    assert [(nearest(arrow.curve[0]), nearest(arrow.tip)) for arrow in layout.arrows] == [
        link[:2] for link in links
    ]


def test_labels_stay_text():
    model = model_of({"only": {"prior": 1, "label": AWKWARD}})
    assert AWKWARD in words(graph_svg(model))
    redrawn = subprocess.run(
        [_program(), "-Tsvg"], input=graph_dot(model).encode(), capture_output=True, check=True
    )
    assert AWKWARD in words(redrawn.stdout)


@pytest.mark.parametrize("count", [11, 64])
def test_a_dense_model_is_drawn_with_no_boxes_overlapping(count):
    names = [f"s{n}" for n in range(count)]
    moves = {name: {other: 1 / (count - 1) for other in names if other != name} for name in names}
    svg = graph_svg(model_of({n: {"prior": 1 / count, "stay_days": 9, "next": moves[n]} for n in names}))
    assert len(parts(svg, "path")) == count * (count - 1)
    boxes = [[float(box.get(key)) for key in ("x", "y", "width", "height")] for box in parts(svg, "rect")]
    for (x, y, width, height), (other_x, other_y, *_) in itertools.combinations(boxes, 2):
        assert abs(x - other_x) >= width or abs(y - other_y) >= height


def test_a_layout_that_takes_too_long_gives_way_to_a_ring(tmp_path, monkeypatch):
    stuck = tmp_path / "graphviz"
    stuck.write_text("#!/bin/sh\nexec sleep 3\n")
    stuck.chmod(0o700)
    monkeypatch.setattr(graph_layout, "_program", lambda: str(stuck))
    monkeypatch.setattr(graph_layout, "_MOST_SECONDS", 0.05)
    layout = lay_out((77, 33), 3, (LayoutEdge(0, 1, ""), LayoutEdge(1, 2, "")))
    assert (len(set(layout.centres)), len(layout.arrows)) == (3, 2)

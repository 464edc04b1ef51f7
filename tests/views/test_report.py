import html
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambulo.body import JOINTS, Event, Motion
from ambulo.gait import Gait, Uncertainty
from ambulo.views import Overlay, render_report
from ambulo.views.footprints import footprint_map
from ambulo.views.spans import Span, excerpt
from ambulo.views.timeline import timeline

DASH, MINUS = "\N{EN DASH}", "\N{MINUS SIGN}"


def words(markup):
    """What a reader sees."""
    markup = re.sub(r"<(script|style)\b.*?</\1>", " ", markup, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<.*?>", " ", markup, flags=re.DOTALL)).split())


def section(page, name):
    return re.search(rf'<section id="{name}">.*?</section>', page, re.DOTALL)[0]


def hide(motion, frames=slice(None), joints=JOINTS):
    positions = motion.positions.copy()
    positions[frames, [JOINTS.index(joint) for joint in joints]] = np.nan
    return replace(motion, positions=positions)


def test_measures_are_shown_by_side_with_spread_and_symmetry(known_walk):
    text = words(render_report("walk", *known_walk()))
    assert "Speed 1.20 m/s" in text
    assert "Stride length m 1.20 1.20 0.95 to 1.50 0.02 / 0.02 1.9 / 1.9 0.0" in text
    assert f"Stance % 60.0 64.0 59.4 to 68.0 0.0 / 0.0 0.0 / 0.0 {MINUS}6.5" in text
    assert "Foot progression ° 6.0 6.0 \N{MINUS SIGN}3.5 to 19.1 0.0 / 0.0" in text
    assert f"Step time s {DASH} {DASH} 0.44 to 0.64 {DASH} / {DASH} {DASH} / {DASH} {DASH}" in text
    assert f"Step width {DASH} not measured" in text
    assert "fewer than 5 strides a side" in text


def test_margins_are_rounded_up_and_shown_only_where_known(known_walk):
    motion, gait = known_walk()
    known = {"speed": Uncertainty(0.009, 0.024), "knee_flexion_peak": Uncertainty(np.radians(2), 0)}
    events = {event: Uncertainty(0.01 if event.kind == "foot_strike" else 0.02, 0) for event in gait.events}
    strides = tuple(replace(stride, uncertainties=known) for stride in gait.strides)
    text = words(render_report("walk", motion, replace(gait, strides=strides, event_uncertainties=events)))
    assert "Speed 1.20 m/s ±0.03, 95% margin Cadence 120 steps/min Stride" in text  # 1.96 x 0.015, from four strides
    assert "Speed m/s 1.20 ±0.03 1.20 ±0.03" in text
    assert "Left 0.00 1.22 1.00 1.22 ±0.06" in text
    assert "Knee flexion, peak ° 60.0 ±4.0 60.0 ±4.0 Knee flexion, range ° 60.0 60.0" in text
    assert "timed to ±20 ms, and a foot off to ±39 ms" in text


def test_angle_curves_are_in_degrees_with_each_foot_off_marked(known_walk):
    angles = section(render_report("walk", *known_walk()), "angles")
    assert "L 0 to 60° R 0 to 60°" in words(angles)
    assert re.findall(r'class="line mark (\w+)" x1="(.*?)"', angles) == [("left", "60.00%"), ("right", "64.00%")]
    assert "Hip flexion" not in angles


def test_turning_strides_are_listed_but_not_counted(known_walk):
    motion, gait = known_walk()
    gait = replace(gait, strides=(replace(gait.strides[0], turning=True), *gait.strides[1:]))
    text = words(render_report("walk", motion, gait))
    assert "3 left and 4 right are averaged, and 1 left out for turning" in text
    assert "Left turning 0.00 1.22" in text


def test_users_text_stays_text(known_walk):
    text = '</title></script><img src="x"> {{ 7 * 7 }} & Zoë'
    motion, gait = known_walk()
    overlay = Overlay(text, 1.0, (((0, 0), (9, 0), (9, 9)),), (), {})
    page = render_report(text, replace(motion, notes=(text,)), gait, [overlay])
    assert "<img" not in page
    running_title = re.search(r'@bottom-left { content: "(.*?)";', page)[1]
    assert "".join(chr(int(code, 16)) for code in running_title.split("\\")[1:]) == text
    assert words(page).count(text) == 4  # title, heading, note and camera


def test_the_page_refers_to_no_other_file(known_walk):
    page = render_report("walk", *known_walk())
    assert set(re.findall(r'(?:href|src)="(.*?)"', page)) == {"data:,", "#trust"}
    assert "http" not in page.replace("http-equiv", "")


def test_the_timeline_has_the_known_phases(known_walk):
    chart = timeline(*known_walk(), Span(0, 5))
    np.testing.assert_allclose(chart.lanes["left"].stance[:2], [(0, 0.6), (1, 1.6)])
    np.testing.assert_allclose(chart.lanes["right"].swing[0], (1.14, 1.5))
    np.testing.assert_allclose(chart.double_support[:2], [(0.5, 0.6), (1, 1.14)])


@pytest.mark.parametrize("rows_are_missing", [False, True])
def test_no_phase_is_drawn_across_a_gap(known_walk, rows_are_missing):
    motion, gait = known_walk()
    lost = slice(31, 35)  # between 1.2 and 1.4 s
    gait = replace(gait, strides=tuple(stride for stride in gait.strides if not stride.start < 1.3 < stride.end))
    if rows_are_missing:
        motion = Motion(np.delete(motion.times, lost), np.delete(motion.positions, lost, axis=0))
        gait = replace(gait, times=motion.times, angles={})
    else:
        motion = hide(motion, lost)
    lane = timeline(motion, gait, Span(0, 5)).lanes["left"]
    np.testing.assert_allclose(lane.untracked, [(1.2, 1.4)])
    assert [span.start for span in lane.stance] == [0, 2, 3, 4]
    assert "known 96% of the time. The walk has 1 gap, of 0.2 s in all." in words(render_report("walk", motion, gait))


def test_no_phase_is_drawn_across_unlabelled_strides(known_walk):
    motion, gait = known_walk()
    events = (Event(0, "left", "foot_strike"), Event(0.6, "left", "foot_off"), Event(3, "left", "foot_strike"))
    assert timeline(motion, replace(gait, events=events), Span(0, 5)).lanes["left"].swing == []


@given(st.floats(-np.pi, np.pi))
def test_footprints_are_to_scale_and_never_mirrored(known_walk, heading):
    _, gait = known_walk()
    turn = np.array([(np.cos(heading), -np.sin(heading)), (np.sin(heading), np.cos(heading))])
    turned = [
        each._replace(heel=tuple(turn @ each.heel), toe=tuple(turn @ each.toe), heading=heading)
        for each in gait.footprints
    ]
    prints = footprint_map(replace(gait, footprints=tuple(turned)), Span(0, 5)).prints
    left, right, next_left = (np.array(re.match(r"M(\d+) (\d+)", each.path).groups(), float) for each in prints[:3])
    np.testing.assert_allclose(next_left - left, (1200, 0), atol=1)
    assert left[1] < right[1]  # seen from above and walking to the right, the left foot is higher on the page


def test_a_source_with_legs_only_and_no_ground_says_what_is_missing_and_why(known_walk):
    motion, gait = known_walk()
    motion = replace(hide(motion, joints=JOINTS[10:]), has_floor=False, has_travel=False)
    text = words(render_report("walk", motion, replace(gait, footprints=())))
    assert "Foot clearance: the source has no floor." in text
    assert "elbow flexion: the source has no shoulders." in text
    assert "does not record travel through the room, so there is no map" in text
    assert "Wrist" not in text


def test_without_a_stride_angles_are_drawn_against_time(known_walk):
    motion, gait = known_walk()
    page = render_report("walk", motion, Gait(gait.times, gait.angles))
    assert "No complete stride" in words(page)
    assert f"Speed {DASH} not measured" in words(page)
    assert "Time (s)" in section(page, "angles")


def test_a_joints_margin_is_the_median_95_percent_radius_in_millimetres(known_walk):
    motion, gait = known_walk()
    uncertainty = np.full(motion.positions.shape[:2], 0.012)
    uncertainty[:, JOINTS.index("right_knee")], uncertainty[:3] = 0.03, 0.5
    text = words(section(render_report("walk", replace(motion, uncertainty=uncertainty), gait), "trust"))
    assert "to within 19 mm" in text
    assert "Knee 100 / 100 19 / 48" in text


@given(st.integers(1, 126), st.integers(0, 126), st.sets(st.sampled_from(JOINTS)), st.integers(0, 8))
def test_whatever_is_missing_no_nan_reaches_the_page(known_walk, frames, lost, absent, strides):
    motion, gait = known_walk()
    motion = hide(hide(motion, slice(lost)), joints=absent)
    motion = Motion(motion.times[:frames], motion.positions[:frames])
    angles = {name: values[:frames] for name, values in gait.angles.items()}
    page = render_report(
        "walk", motion, replace(gait, times=motion.times, angles=angles, strides=gait.strides[:strides])
    )
    without_script = re.sub(r"<script>.*?</script>|\"[\w+/=]{40,}\"", "", page, flags=re.DOTALL)
    assert not re.search(r"\b(nan|inf|infinity)\b", without_script, re.IGNORECASE)


def test_a_ten_minute_walk_makes_a_small_page_that_shows_its_best_stretch(known_walk):
    motion, gait = known_walk(seconds=600, rate=50)
    gait = replace(gait, strides=gait.strides[:4] + gait.strides[200:])
    assert excerpt(motion, gait) == (99.5, 119.5)
    page = render_report("walk", motion, gait)
    assert len(page.encode()) < 400_000
    assert "first 60 of 1002 strides" in words(page)

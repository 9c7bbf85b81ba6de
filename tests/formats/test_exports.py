import csv
import io
import json
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.formats.detections import read_detections
from service.formats.exports import decode_result, encode_result, export
from service.formats.labels import relabel, with_last_labels
from tracker_core import Box, Event, FrameResult, Track, Velocity

LABEL = "=1+1 <b>\"a\" & 'b', é"
BOX = Box(10.5, 20, 30, 40)


def track(id=1, status="tracking", label="person"):
    return Track(id, label, status, 0.9, 0.75, BOX, Velocity(-1.5, 0))


def result(frame, *tracks):
    return FrameResult(frame, frame / 25, 640, 480, tracks, ())


RESULTS = [
    result(0, track()),
    result(1, track(status="occluded"), track(2, label=LABEL)),
    result(2, track(status="lost"), track(2, label=LABEL)),
    result(3, track(status="lost")),
    result(4, track()),
]


def exported(format, results=RESULTS):
    return b"".join(export(results, format))


def test_json_lines_read_back():
    event = Event(1, "line_crossed", 0, 0.0, 1, None, line="door", direction="in")
    results = [replace(RESULTS[0], events=(event,)), *RESULTS[1:]]
    assert [decode_result(line) for line in exported("jsonl", results).splitlines()] == results


def test_fields_of_a_later_release_are_ignored():
    fields = json.loads(encode_result(RESULTS[0]))
    fields["new"] = fields["tracks"][0]["new"] = fields["tracks"][0]["box"]["new"] = 1
    assert decode_result(json.dumps(fields).encode()) == RESULTS[0]


def test_csv_has_a_row_for_each_track_and_frame():
    rows = list(csv.DictReader(io.StringIO(exported("csv").decode())))
    assert [(row["frame"], row["track_id"], row["status"]) for row in rows] == [
        (str(one.frame), str(each.id), each.status) for one in RESULTS for each in one.tracks
    ]
    assert [float(rows[0][name]) for name in ("x", "y", "width", "height")] == [10.5, 20, 30, 40]
    assert rows[2]["label"] == "'" + LABEL


def test_mot_counts_from_1_and_holds_the_seen_boxes_alone():
    assert exported("mot").startswith(b"1,1,10.50,20.00,30.00,40.00,0.900,-1,-1,-1\n2,2,")
    assert list(read_detections(exported("mot"))) == [0, 1, 2, 4]


def test_datumaro_reads_the_cvat_file(tmp_path, datumaro_python):
    (tmp_path / "annotations.xml").write_bytes(exported("cvat"))
    program = """
import json, datumaro
dataset = datumaro.Dataset.import_from("annotations.xml", "cvat")
labels = dataset.categories()[datumaro.AnnotationType.label]
print(json.dumps(sorted(
    (item.attributes["frame"], int(box.attributes["track_id"]), labels[box.label].name,
     box.attributes["occluded"], [float(value) for value in box.get_bbox()])
    for item in dataset for box in item.annotations if not box.attributes["outside"]
)))
"""
    output = subprocess.check_output([datumaro_python, "-I", "-c", program], cwd=tmp_path)
    assert json.loads(output.splitlines()[-1]) == [
        [one.frame, each.id, each.label, each.status == "occluded", [10.5, 20, 30, 40]]
        for one in RESULTS
        for each in one.tracks
        if each.status != "lost"
    ]


def test_cvat_marks_where_a_track_is_outside():
    tracks = ElementTree.fromstring(exported("cvat")).findall("track")
    assert [[(box.get("frame"), box.get("outside")) for box in one] for one in tracks] == [
        [("0", "0"), ("1", "0"), ("2", "1"), ("4", "0")],
        [("1", "0"), ("2", "0"), ("3", "1")],
    ]


@given(st.text(min_size=1))
def test_any_label_stays_text(label):
    results = [result(0, track(label=label))]
    _, row = csv.reader(io.StringIO(exported("csv", results).decode(), newline=""))
    assert row[3] in (label, "'" + label)
    assert not row[3].lstrip().startswith(tuple("=+-@"))

    root = ElementTree.fromstring(exported("cvat", results))
    read = root.find("track").get("label")
    assert read == root.findtext("meta/task/labels/label/name")
    assert read == label or not label.isprintable()


@pytest.mark.parametrize("format", ["jsonl", "csv", "mot"])
def test_exports_stream(format):
    results = (result(frame, track()) for frame in range(10**9))
    assert len(next(export(results, format))) < 10**5


def test_no_results_give_valid_files():
    assert exported("jsonl", []) == exported("mot", []) == b""
    assert exported("csv", []).count(b"\n") == 1
    assert ElementTree.fromstring(exported("cvat", [])).findtext("version") == "1.1"


@given(st.none() | st.text(), st.none() | st.text())
def test_every_result_gets_its_tracks_latest_labels(old, new):
    kept = track(2, label='{"id":1,"label":null')
    event = Event(1, "track_started", 0, 0.0, 1, old)
    results = [replace(result(frame, track(label=old), kept), events=(event,)) for frame in (0, 1)]
    expected = [replace(one, tracks=(track(label=new), kept)) for one in results]
    lines = relabel(map(encode_result, results), lambda ids: {1: new})
    assert list(map(decode_result, lines)) == expected
    assert list(with_last_labels([results[0], expected[1]])) == expected

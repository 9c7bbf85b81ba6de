from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.formats.detections import read_detections
from service.formats.rows import Table
from service.media.errors import MediaError
from tracker_core import Box, Detection

FIRST, SECOND = "1,-1,10.5,20,30,40,0.9,-1,-1,-1\n", "3,-1,-2,21,31,41.25,0.5,-1,-1,-1\n"
CLEAN = FIRST + SECOND
EXPECTED = {
    0: [Detection(Box(10.5, 20, 30, 40), 0.9)],
    2: [Detection(Box(-2, 21, 31, 41.25), 0.5)],
}
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "commas and spaces": CLEAN.replace(",", " , "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank and empty rows": f"\n{FIRST} \n,,,,\n{SECOND}\n",
    "unsorted": SECOND + FIRST,
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "scientific": CLEAN.replace("10.5", "1.05e+01").replace("3,", "3.000000e+00,", 1),
    "comments": f"# made by our own detector\n{FIRST}#later\n#{FIRST}{SECOND}",
    "MOTChallenge's header": "<frame>,<id>,<bb_left>,<bb_top>,<bb_width>,<bb_height>,<conf>,"
    "<x>,<y>,<z>\n" + CLEAN,
    "a title and a header": "Gate 2, March 2026\nFrame,ID,X,Y,W,H,Score,X,Y,Z\n" + CLEAN,
    "corners": "frame,x1,y1,x2,y2,conf\n1,10.5,20,40.5,60,0.9\n3,-2,21,29,62.25,0.5",
    "other columns": "score,x,y,width,height,frame\n0.9,10.5,20,30,40,1\n0.5,-2,21,31,41.25,3",
    "centres": "frame,x_center,y_center,w,h,score\n1,25.5,40,30,40,90%\n3,13.5,41.625,31,41.25,50%",
    "frames from 0": CLEAN.replace("1,-1,10", "0,-1,10").replace("3,-1", "2,-1"),
    "percentages": CLEAN.replace("0.9", "90").replace("0.5,-1", "50,-1"),
    "units": "frame,id,x,y,w,h,score\n-,-,px,px,px,px,-\n" + CLEAN,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(form):
    found = read_detections(FORMS[form].encode())
    assert list(found.items()) == list(EXPECTED.items())


def test_scores_are_optional_and_a_header_may_name_labels():
    data = 'frame,x,y,w,h,label\n1,1,2,3,4,"van,\twhite;"\n1,1,2,3,4,\n'
    box = Box(1, 2, 3, 4)
    assert read_detections(data.encode()) == {
        0: [Detection(box, 1, "van,\twhite;"), Detection(box)]
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FIRST + "\n2,-1,10,20,30,40,87\n", r"Line 3: the score 87 is outside 0\.\.1"),
        (FIRST + "2,-1,10,20,30,40,nan\n", "Line 2: the score nan"),
        (FIRST + "2,-1,10,20,30,4", "Line 2: expected at least 7 values, found 6"),
        (FIRST + "2,-1,10,,30,40,1\n", "Line 2: '' in column 4"),
        ("1,-1,ten,20,30,40,1\n" + SECOND, "Line 1: 'ten' in column 3"),
        ("1;-1;1.716;20,5;30;40;1\n", "Line 1: '1.716' in column 3"),
        ("#N/A,-1,10,20,30,40,1\n" + SECOND, "Line 1: '#N/A' in column 1"),
        (FIRST + "#DIV/0!,-1,10,20,30,40,1\n", "Line 2: '#DIV/0!' in column 1"),
        ("-1,-1,10,20,30,40,1\n", "Line 1: .* from 0 or 1"),
        ("0 0.8 0.4 0.05 0.1 0.9\n", "Line 1: .*YOLO.* no frame column .* fractions"),
        ("x1,y1,x2,y2\n1,2,30,40\n", "Line 1: .* no column named frame"),
        ("1.5,-1,10,20,30,40,1\n", "Line 1: .* whole numbers"),
        ("1,-1,inf,20,30,40,1\n", "Line 1: the box must be finite"),
        ("1,-1,10,20,-30,40,1\n", "Line 1: .* not negative"),
        ("1,-1,0.1,0.2,0.3,0.4,1\n", "fractions of the frame"),
        ("1,10,20,30,40,0.9\n", "in the order frame,id,x"),
        pytest.param(FIRST + "1," * 2**20, "Line 2: it is over", id="one endless line"),
        ("frame,id,u,v,w,h,score\n" + CLEAN, "Line 1: the header must name"),
        ("some notes\n", "Line 1: expected rows of numbers"),
        ("these are some longer notes\n", "Line 1: expected rows of numbers"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(MediaError, match=message) as caught:
        read_detections(text.encode())
    assert caught.value.code == "invalid_detections"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize("label", ["piéton", "Fußgänger", "coche pequeño"])
def test_text_from_windows_reads_as_utf_8(encoding, label):
    text = f"frame,x,y,w,h,label\r\n1,1,2,3,4,{label}\r\n"
    found = read_detections(text.encode(encoding))
    assert found == {0: [Detection(Box(1, 2, 3, 4), 1, label)]}
    assert codes(found) == ["detections_encoding"] * (encoding == "cp1252")


def codes(found):
    return [warning.code for warning in found.warnings]


@pytest.mark.parametrize(
    "text",
    [
        "x_min,y_min,x_max,y_max,class_id,confidence,tracker_id,class_name,frame_number\n"
        "10,20,40,60,2,0.9,,car,4",
        "x_min,y_min,x_max,y_max,class_id,confidence,tracker_id,class_name,frame_index\n"
        "10,20,40,60,2,0.9,,car,3",
        ",xmin,ymin,xmax,ymax,confidence,class,name,frame\n0,10,20,40,60,0.9,2,car,4",
        "xcenter,ycenter,width,height,confidence,class,name,frame\n25,40,30,40,0.9,2,car,4",
        "name,class,confidence,box,frame\n"
        "car,2,0.9,\"{'x1': 10.0, 'y1': 20.0, 'x2': 40.0, 'y2': 60.0}\",4",
        "name,class,confidence,box.x1,box.y1,box.x2,box.y2,frame\ncar,2,0.9,10,20,40,60,4",
        "frame,x,y,width,height,confidence,class,class_id,detection_id\n4,25,40,30,40,0.9,car,2,a1",
        "frame,x,y,width,height,confidence,class\n4,25,40,30,40,0.9,car",
        "frame,width,height,class,xmin,ymin,xmax,ymax,score\n4,640,480,car,10,20,40,60,0.9",
        "frame,track_id,label,status,confidence,visibility,x,y,width,height\n"
        "3,1,car,tracking,0.9,1,10,20,30,40",
    ],
)
def test_the_headers_of_other_tools_are_read(text):
    found = read_detections(text.encode(), (640, 480))
    assert found == {3: [Detection(Box(10, 20, 30, 40), 0.9, "car")]}


@pytest.mark.parametrize("names", ["score,label", "confidence,class"])
@pytest.mark.parametrize("centred", [False, True])
def test_boxes_on_the_border_show_what_x_and_y_mean(names, centred):
    boxes = [Box(0, 10, 20, 40), Box(80, 10, 20, 40), Box(40, 60, 20, 40)]
    points = [box.centre if centred else (box.x, box.y) for box in boxes]
    text = f"frame,x,y,width,height,{names}\n" + "".join(
        f"1,{x},{y},20,40,1,a\n" for x, y in points
    )
    found = read_detections(text.encode(), (100, 100))
    assert [one.box for one in found[0]] == boxes
    assert codes(found) == ["detections_centred"] * centred


@pytest.mark.parametrize(
    ("scores", "expected", "warned"),
    [
        ([-0.4, 0, 2.4], [0.40, 0.5, 0.92], True),
        ([12, 65, 130], [0.09, 0.5, 1], True),
        ([0, 0, 0], [1, 1, 1], True),
        ([-1, -1, -1], [1, 1, 1], False),
        ([0, -1, 1.0000001], [0, 1, 1], False),
    ],
)
def test_other_scales_of_scores_are_mapped(scores, expected, warned):
    found = read_detections("".join(f"1,-1,1,2,3,4,{score}\n" for score in scores).encode())
    assert [one.score for one in found[0]] == pytest.approx(expected, abs=0.01)
    assert codes(found) == ["detections_scores"] * warned


@pytest.mark.parametrize("text", ["", "\ufeff\r\n", "frame,x,y,width,height,score\n", "# none\n"])
def test_a_file_without_rows_holds_no_detections(text):
    assert read_detections(text.encode()) == {}


@given(
    st.lists(st.lists(st.floats(allow_nan=False), min_size=2, max_size=8), max_size=5),
    st.sampled_from([",", ", ", ";", "\t", " ", "  "]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_written_numbers_read_back(rows, separator, line_break):
    text = line_break.join(separator.join(map(repr, row)) for row in rows)
    assert [row.numbers() for row in Table(text.encode(), lambda row: False)] == rows


@given(
    st.integers(0, len(CLEAN)), st.binary() | st.text('0123456789,;. \t\r\n"-e#x').map(str.encode)
)
def test_any_insertion_gives_valid_detections_or_a_media_error(place, noise):
    with suppress(MediaError):
        found = read_detections(CLEAN.encode()[:place] + noise + CLEAN.encode()[place:])
        for frame, detections in found.items():
            assert frame >= 0
            assert all(0 <= one.score <= 1 and one.box.width >= 0 for one in detections)

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.formats.detections import read_detections
from service.formats.rows import read_rows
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
        ("0,-1,10,20,30,40,1\n", "Line 1: .* count from 1"),
        ("1.5,-1,10,20,30,40,1\n", "Line 1: .* whole numbers"),
        ("1,-1,inf,20,30,40,1\n", "Line 1: the box must be finite"),
        ("1,-1,10,20,-30,40,1\n", "Line 1: .* not negative"),
        ("1,-1,0.1,0.2,0.3,0.4,1\n", "fractions of the frame"),
        ("1,10,20,30,40,0.9\n", "in the order frame,id,x"),
        pytest.param(FIRST + "1," * 2**20, "Line 2: it is over", id="one endless line"),
        ("frame,id,cx,cy,w,h,score\n" + CLEAN, "Line 1: the header must name"),
        ("some notes\n", "Line 1: expected rows of numbers"),
        ("these are some longer notes\n", "Line 1: expected rows of numbers"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(MediaError, match=message) as caught:
        read_detections(text.encode())
    assert caught.value.code == "invalid_detections"


def test_utf_16_is_named():
    with pytest.raises(MediaError, match="UTF-8"):
        read_detections(CLEAN.encode("utf-16"))


@given(
    st.lists(st.lists(st.floats(allow_nan=False), min_size=2, max_size=8), max_size=5),
    st.sampled_from([",", ", ", ";", "\t", " ", "  "]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_written_numbers_read_back(rows, separator, line_break):
    text = line_break.join(separator.join(map(repr, row)) for row in rows)
    assert [row.numbers() for row in read_rows(text.encode())] == rows


@given(
    st.integers(0, len(CLEAN)), st.binary() | st.text('0123456789,;. \t\r\n"-e#x').map(str.encode)
)
def test_any_insertion_gives_valid_detections_or_a_media_error(place, noise):
    with suppress(MediaError):
        found = read_detections(CLEAN.encode()[:place] + noise + CLEAN.encode()[place:])
        for frame, detections in found.items():
            assert frame >= 0
            assert all(0 <= one.score <= 1 and one.box.width >= 0 for one in detections)

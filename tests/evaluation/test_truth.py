import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.evaluation.truth import read_truth
from service.media.errors import MediaError

ABSENT = [np.nan] * 4


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2,30,40\n5,6,70,80\n",
        "\ufeff1.5\t2\t30\t40\r\n\r\n5 6 70 80",
        "1,5;2;30;40\n5;6;70;80\n",
        "Boxes of a car\nx,y,w,h\n1.5,2,30,40\n5,6,70,80\n",
        "frame,id,x,y,w,h,score,class\n1,1,1.5,2,30,40,1,1\n2,1,5,6,70,80,1,1\n",
        "x1,y1,x2,y2\n1.5,2,31.5,42\n5,6,75,86\n",
        "Height (px),Width (px),Top,Left,Frame\n80,70,6,5,2\n40,30,2,1.5,1\n",
    ],
)
def test_reads_a_file_however_it_was_saved(text):
    assert read_truth(text.encode()).tolist() == [[1.5, 2, 30, 40], [5, 6, 70, 80]]


@pytest.mark.parametrize(
    ("line", "box"),
    [
        ("10,20,40,20,40,60,10,60", [9.5, 19.5, 31, 41]),
        ("20,0,40,20,20,40,0,20", [5.3579, 5.3579, 29.2843, 29.2843]),
        ("m10,20,3,2,1,4,1", [10, 20, 3, 2]),
        ("nan,nan,nan,nan", ABSENT),
        ("0,0,0,0", ABSENT),
        ("m0,0,0,0,0", ABSENT),
    ],
)
def test_reads_polygons_masks_and_absence(line, box):
    assert read_truth(f"1,1,5,5\n{line}".encode())[1] == pytest.approx(box, abs=1e-3, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3,4\n1,2,3\n", "Line 2.*found 3"),
        ("1,2,3,4\n1,2,-3,4\n", "Line 2.*positive"),
        ("1,2,3,4\n1,2,wide,4\n", "Line 2.*'wide'"),
        ("1,2,3,4\nnan,2,3,4\n", "Line 2.*every column"),
        ("inf,0,9,0,9,9,0,9\n", "Line 1.*pixels"),
        ("a,b,c,d\n1,2,3,4\n", "Line 1.*width"),
        ("frame,x,y,w,h\n1,1,2,3,4\n3,1,2,3,4\n", "Line 3.*frame 2"),
    ],
)
def test_names_the_faulty_line(text, cause):
    with pytest.raises(MediaError, match=cause):
        read_truth(text.encode())


cells = st.sampled_from(["1", "-2.5", "0", "nan", "inf", "1e308", "m3", "x", "frame", "", '"'])


@given(st.lists(st.lists(cells, max_size=9).map(",".join), max_size=4).map("\n".join))
def test_any_text_gives_sound_boxes_or_a_message(text):
    try:
        boxes = read_truth(text.encode())
    except MediaError as error:
        assert str(error).startswith("Line ")
    else:
        present = boxes[~np.isnan(boxes).all(axis=1)]
        assert np.isfinite(present).all()
        assert (present[:, 2:] > 0).all()

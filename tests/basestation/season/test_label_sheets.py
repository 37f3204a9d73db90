import pytest

from basestation.kinds.pictures.crop.label_sheets import read_sheet, write_sheet
from basestation.store.label_history import change_labels
from basestation.support.spreadsheets import for_excel
from node.errors import SparsefieldError
from tests.basestation.season.rig import Camera, photo

LABELS = {"bed": {"": {"dose": "0.5", "salt": None}, "a": {"dose": None, "salt": "+Né; 2"}}}


@pytest.fixture
def db(rig):
    Camera(rig, "bed", regions=("a",)).film([photo(0)])
    change_labels(rig.db, LABELS, None)
    return rig.db


def test_a_sheet_gives_the_same_labels_however_it_is_saved(db):
    sheets = ["".join(for_excel(write_sheet(db), mark)) for mark in (None, "point", "comma")]
    sheets += [
        "My trial\r\rRegion, NODE ,Dose,salt,\r,,,\r, bed,0.5\ra,bed,,+Né; 2,\r",
        'sep=;\n"node";"region";"dose";"salt"\nbed;;0,5;\nbed;a;;"+Né; 2"\n\n',
        "node\tregion\tdose\tsalt\nbed\t\t0.5\nbed\ta\t\t+Né; 2",
    ]
    assert [read_sheet(db, sheet.encode()) for sheet in sheets] == [LABELS] * len(sheets)


def test_a_bad_sheet_is_told_why(db):
    for data, cause in (
        (b"", "must name the columns"),
        (b"node,x\n", "no rows"),
        (b"node,x\nbed,\xe9", "CSV UTF-8"),
        (b"node,x,x\nbed,1,2", "two columns"),
        (b"node,x\nbed,1,5", "line 2 has a value in a column with no name"),
        (b"node,x\nbed,1\nbed,2", "line 3 labels bed"),
        (b'node,x\nbed,"1', "line 2 cannot be read"),
        (b"node,x\nbad,1", "no node named 'bad'"),
        (b"node,gcc\nbed,1", "have a column of that name"),
        (b"node,view_cm2\nbed,big", "square centimetres"),
        (b'node,View Cm2\nbed,"1,250"', "'1,250' may be in thousands"),
        (b"node;view_cm2\nbed;1.250", "'1.250' may be in thousands"),
        (b"node,x\n,mg\nbed,1", "line 2 names no node"),
    ):
        with pytest.raises(SparsefieldError, match=cause):
            read_sheet(db, data)

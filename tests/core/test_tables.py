import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambulo.core.errors import InputError
from ambulo.core.tables import read_table, table_text


def table_from(folder, text, required=("trial", "left_x")):
    path = folder / "table.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, required)


@pytest.mark.parametrize(
    "text",
    [
        "trial,left_x\na,1.5\nb,\n",
        "\ufeffTrial;Left X\r\na;1,5\r\nb;\r\n",
        "Walks, May\n\n,,\nTRIAL\tleft-x\na\t1.5\n\t\nb\tNA",
        'sep=,\n"trial", "left_x",\n"a", "1,5",\n\n b\n',
        "trial|left_x\ra|15e-1\rb|NaN\r",
    ],
)
def test_tables_as_people_save_them_read_alike(tmp_path, text):
    table = table_from(tmp_path, text)
    assert table.texts("trial") == ["a", "b"]
    np.testing.assert_array_equal(table.numbers(["left_x"]), [[1.5], [np.nan]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no column named trial, left_x"),
        ("trial,right_x\n", r"no column named left_x \(found: trial, right_x"),
        ("trial,left_x,left_x\na,1,2", "one column named left_x, and has 2"),
        ("trial,left_x\n\na,1,5\n", "line 3 has 3 cells"),
        ("trial;left_x\na;1.000,5\n", "line 2, column left_x: '1.000,5' is not a number"),
        ('trial,left_x\na,311\nb,"1,352"\n', "line 3, column left_x: '1,352' could be in thousands"),
        ("trial;left_x\na;1.352\nb;430,5\n", "line 2, column left_x: '1.352' could be in thousands"),
        ('trial,left_x\n"a,1\nb,2\n', "quote that is not closed"),
        ("trial,left_x\né,1".encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_bad_table_names_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        table_from(tmp_path, text).numbers(["left_x"])


@pytest.mark.parametrize("cells", ["1,352\nb;0,5", "1.352\nb;0.5", "1.352\nb;0,5\nc;0.25", "1,352\nb;0,5\nc;0.25"])
def test_three_decimals_are_not_taken_for_thousands(tmp_path, cells):
    assert table_from(tmp_path, f"trial;left_x\na;{cells}").numbers(["left_x"])[:2, 0].tolist() == [1.352, 0.5]


def test_units_and_totals_are_no_measurements(tmp_path):
    table = table_from(tmp_path, "trial,left_x\n,(mm)\nSD,1\nSD,2\n\nTotal,3\nMean:,1.5\n").measurements()
    assert table.numbers(["left_x"]).tolist() == [[1], [2]]
    assert table.line_numbers == (3, 4)


def test_missing_values_are_blank_and_formulas_stay_text():
    rows = [("=1+1", -0.5, None), ("@a", float("nan"), 3), ("-x", float("inf"), True)]
    assert table_text("abc", rows, decimals=1) == "a,b,c\n'=1+1,-0.5,\n'@a,,3\n'-x,,1\n"
    assert table_text("ab", np.array([[np.nan, -2.0], [1.0, np.inf]]), decimals=1) == "a,b\n,-2.0\n1.0,\n"


@given(st.lists(st.text("ab'=+-@\",;\n é", min_size=1).map(lambda text: text.strip() or "x"), max_size=5))
def test_text_reads_back_as_it_was_written(tmp_path_factory, names):
    text = table_text(["trial", "left_x"], [(name, 1) for name in names])
    assert table_from(tmp_path_factory.getbasetemp(), text).texts("trial") == names

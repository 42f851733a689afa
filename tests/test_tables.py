import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import as_cell
from attention_viewer.tables import name_key, read_table

CLEAN = "name,x,y\nMüller,1.5,1200.25\nb,-3,4\n"


def read(folder, content, **options):
    path = folder / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, lambda cells: {"x", "y"} <= set(map(name_key, cells)), "x and y", **options)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "   "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("ü", "u\u0308").replace("-", "\u2212"),
        'Name,X,Y\n"Müller","1,5","1.200,25"\nb,-3,4',
        'name,x,y\nMüller,1.5,"1,200.25"\nb,-3,4',
        "My study, day 2\n\n,,\nname,x,y\n\nMüller,1.5,1200.25\n,,\nname,x,y\nb,-3,4\n\n",
    ],
)
def test_every_way_of_saving_gives_the_same_table(tmp_path, content):
    table = read(tmp_path, content)
    assert table.text(table.find("name")).to_list() == ["Müller", "b"]
    assert table.numbers(table.find("x")).to_list() == [1.5, -3]
    assert table.numbers(table.find("y")).to_list() == [1200.25, 4]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("title\n\nx,y\n1,2\n\nabc,3\n", "line 6: 'abc' in column 'x' is not a number"),
        ("x;y\n1,234;2\n", "line 2: '1,234' .* decimal or a thousands comma"),
        ("x;y\n1,5;2,5\n1.5;2\n", "line 2.*decimal point"),
        ("x,y\n1,5,2,5\n", "line 2: the row has more cells"),
        ("x,y\n,2\n", "line 2: '' in column 'x'"),
        ("x,y,x\n1,2,3\n", "2 columns named 'x'"),
        ("a,b\n1,2\n", "no header row with x and y. It has: a, b"),
        ('x,y,key\n1,2,"\n3,4,a\n5,6,"\n', "quotation mark"),
        ("x,y," + ",".join(map(str, range(900))) + "\n" * 5000, "far more columns"),
        ("", "holds no table"),
        (b"PK\3\4\0\0", "not a text file"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(AttentionViewerError, match=message):
        table = read(tmp_path, content)
        table.numbers(table.find("x"), required=True)


def test_other_columns_settle_what_a_comma_means(tmp_path):
    assert read(tmp_path, "x;y\n1,234;0,5\n").numbers("x").to_list() == [1.234]
    assert read(tmp_path, "x;y\n1,234;0.5\n").numbers("x").to_list() == [1234]


def test_missing_values_are_null(tmp_path):
    table = read(tmp_path, "x,y\n,1\nNaN,1\nNA,1\n.,1\ninf,1\n7,1\n")
    assert table.numbers("x").to_list() == [None] * 5 + [7]


def test_guarded_names_come_back_as_they_were(tmp_path):
    table = read(tmp_path, f"name,x,y\n{as_cell('=1+1')},1,2\n'tis,1,2\n")
    assert table.text("name").to_list() == ["=1+1", "'tis"]


def test_names_in_another_encoding_are_refused_rather_than_merged(tmp_path):
    with pytest.raises(AttentionViewerError, match=r"line 2.*UTF-8"):
        read(tmp_path, CLEAN.encode("cp1252")).text("name")


def test_a_file_over_the_limit_is_refused(tmp_path):
    with pytest.raises(AttentionViewerError, match="limit"):
        read(tmp_path, CLEAN, limit=10)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=8), st.sampled_from(";\t|"), st.sampled_from(".,"))
def test_numbers_survive_either_decimal_mark(tmp_path_factory, values, separator, mark):
    rows = "".join(f"{value!r}{separator}0.5\n" for value in values).replace(".", mark)
    assert read(tmp_path_factory.getbasetemp(), f"x{separator}y\n{rows}").numbers("x").to_list() == values

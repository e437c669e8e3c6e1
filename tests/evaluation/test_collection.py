import pytest

from panokit.errors import PanokitError
from panokit.evaluation.collection import Entry, hold_out, read_collection

MANIFEST = "file,split,level,group\ntrain/a.jpg,train,trusted,x\ntest/b.jpg,test,no,y\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + MANIFEST.replace("\n", "\r\n"),
        MANIFEST.replace(",", ";") + ";;;\n",
        MANIFEST.replace(",", "\t"),
        "\n" + MANIFEST.replace(",", ", ").replace("/", "\\"),
        MANIFEST.replace("file,split", "File,SPLIT ").replace(",test,no", ",Test,No"),
    ],
)
def test_manifests_as_people_save_them(tmp_path, text):
    (tmp_path / "clean.csv").write_text(MANIFEST)
    (tmp_path / "saved.csv").write_bytes(text.encode())
    assert read_collection(tmp_path / "saved.csv") == read_collection(tmp_path / "clean.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name\na.jpg", "`file`"),
        ("file,splits\na.jpg,test", "should it be"),
        ("file,level\na.jpg,n", "level is"),
        ("file,split\na.jpg,tset", "line 2: split"),
        ("file\na,b.jpg", "line 2: more"),
    ],
)
def test_unclear_manifests_are_refused(tmp_path, text, cause):
    (tmp_path / "manifest.csv").write_text(text)
    with pytest.raises(PanokitError, match=cause):
        read_collection(tmp_path)


def test_a_subfolder_takes_its_labels_from_the_manifest_above(tmp_path):
    (tmp_path / "manifest.csv").write_text(MANIFEST)
    (tmp_path / "test").mkdir()
    (tmp_path / "test/b.jpg").touch()
    (entry,) = read_collection(tmp_path / "test")
    assert (entry.split, entry.is_level) == ("test", False)


def test_holding_out_keeps_groups_whole_and_test_pictures_apart(tmp_path):
    entries = [
        Entry(tmp_path / f"{n}.jpg", f"place {n % 20 if n < 100 else n}", "test" if n >= 100 else "")
        for n in range(110)
    ]
    train, held = hold_out(entries, 0.15)
    assert (len(train), len(held)) == (85, 15)
    assert not {entry.group for entry in train} & {entry.group for entry in held}


def test_nothing_that_touches_the_test_split_is_trained_on(tmp_path):
    rows = ["file,group", "test/a.jpg,park", "train/b.jpg,park", "train/c.jpg,", "train/../test/a.jpg,other"]
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    train, held = hold_out(read_collection(tmp_path), 0)
    assert [entry.path.name for entry in train + held] == ["c.jpg"]

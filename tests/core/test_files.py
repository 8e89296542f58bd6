import pytest

from askfirst.core.errors import UsageError
from askfirst.core.files import MAX_FILE_BYTES, read_lines, read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["café", "Señor “Müller” pays £5.\nOK", '{"Q1":"B"}', "é€ü§¶!?"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, text):
    (tmp_path / "file").write_text(text, encoding, newline="\r\n")
    assert read_text(tmp_path / "file") == text


@pytest.mark.parametrize("text", ["🙂", "ok 👍🏽 ✅ é", "漢字, 🙂🙂🙂!"])
def test_utf_8_is_never_taken_for_something_else(tmp_path, text):
    (tmp_path / "file").write_text(text, "utf-8")
    assert read_text(tmp_path / "file") == text


@pytest.mark.parametrize("sign", "€£§°µ½×é—’…™\xa0")  # noqa: RUF001
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_single_sign_in_a_short_text_is_read_rightly(tmp_path, sign, encoding):
    (tmp_path / "file").write_text(f"The storage fee is {sign}12.", encoding)
    assert read_text(tmp_path / "file") == f"The storage fee is {sign}12."


@pytest.mark.parametrize(
    "text",
    [
        *("Плата", "τέλος", "رسوم", "עמלה", "शुल्क", "ค่า", "요금", "料金", "opłata"),
        *("BMI over 30: €5", "\x1b[1mbold", '<meta charset="windows-1252">€', ""),
    ],
)
def test_utf_8_is_read_in_any_script_and_whatever_it_starts_with(tmp_path, text):
    (tmp_path / "file").write_text(text, "utf-8")
    assert read_text(tmp_path / "file") == text
    assert "".join(read_lines(tmp_path / "file")) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "cp1252"])
def test_the_first_sign_outside_ascii_may_come_late(tmp_path, encoding):
    text = f"{'plain ' * 200}\n" * 2000 + "The fee is €12.\n"
    (tmp_path / "file").write_text(text, encoding)
    assert read_text(tmp_path / "file") == text
    assert "".join(read_lines(tmp_path / "file")) == text


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "file").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(UsageError, match="the limit is 64 MB"):
        read_text(tmp_path / "file")

import pytest

from askfirst.core.errors import UsageError
from askfirst.core.files import LARGEST_FILE, read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["café", "Señor “Müller” pays £5.\nOK", '{"Q1":"B"}', "é€ü§¶!?"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, text):
    (tmp_path / "file").write_text(text, encoding, newline="\r\n")
    assert read_text(tmp_path / "file") == text


@pytest.mark.parametrize("text", ["🙂", "ok 👍🏽 ✅ é", "漢字, 🙂🙂🙂!"])
def test_utf_8_is_never_taken_for_something_else(tmp_path, text):
    (tmp_path / "file").write_text(text, "utf-8")
    assert read_text(tmp_path / "file") == text


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "file").open("wb") as file:
        file.truncate(LARGEST_FILE + 1)
    with pytest.raises(UsageError, match="the limit is 64 MB"):
        read_text(tmp_path / "file")

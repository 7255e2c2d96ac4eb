"""An output file is either complete or untouched."""

import pytest

from face_tracker_ros.files import replacing


def test_a_failure_leaves_the_earlier_file_and_no_draft(tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "out.csv") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_link_stays_a_link_and_a_private_file_private(tmp_path):
    file, link = tmp_path / "file.csv", tmp_path / "link.csv"
    file.touch(0o600)
    link.symlink_to(file)
    with replacing(link) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), file.read_text(), file.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_an_output_that_cannot_be_written_is_named_before_the_work(tmp_path):
    with pytest.raises(OSError, match=r"absent/out\.csv"), replacing(tmp_path / "absent" / "out.csv"):
        pytest.fail("The work began")

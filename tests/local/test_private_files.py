import io

from dotenv import dotenv_values
from hypothesis import given
from hypothesis import strategies as st

from flowhand.local.private_files import update_env_file, with_variables

AWKWARD = st.lists(st.sampled_from(["${HOME}", *"$ {}'\"\\#=naé:-"]), min_size=1).map("".join)


@given(AWKWARD)
def test_any_password_is_read_back_as_typed(password):
    text = with_variables("", {"SECRET": password, "NEXT": "it's"})
    assert dotenv_values(stream=io.StringIO(text)) == {"SECRET": password, "NEXT": "it's"}


def test_other_lines_stay_as_they_are(tmp_path):
    path = tmp_path / ".env"
    path.write_bytes(
        b'\xef\xbb\xbfexport a = old\r\n# mine\r\n\r\nB=old\r\nPEM="x\r\nA=y"\r\nnot a binding\r\nC=1'
    )
    update_env_file(path, {"A": "1", "B": "2", "D": "3"})
    assert (
        path.read_bytes() == b'A=1\r\n# mine\r\n\r\nB=2\r\nPEM="x\r\nA=y"\r\nnot a binding\r\nC=1\r\nD=3\r\n'
    )
    assert path.stat().st_mode & 0o777 == 0o600

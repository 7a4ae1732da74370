import pytest

from kspfly import InputError
from kspfly.addresses import Address, listen_on_loopback
from kspfly.settings import read_yaml
from kspfly.tasks.cruise.settings import CruiseSettings

CLEAN = "target_altitude: 3000\nweights:\n  roll: 0.001\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("0.001", "1e-3").replace("3000", "'3000'").encode(),
        f"---\n# Höhe\n{CLEAN}\n\n".encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    (tmp_path / "a.yaml").write_bytes(content)
    settings = CruiseSettings.parse(read_yaml(tmp_path / "a.yaml"), "a.yaml")
    assert settings == CruiseSettings(target_altitude=3000, weights={"roll": 0.001})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"weights:\n\troll: 1\n", "line 2.*spaces, not tabs"),
        (b"increment: 1\nincrement: 2\n", "line 2: 'increment' is given twice"),
        (b"increment:1\n", "a space after each colon"),
        (b"\x89PNG\xff\xfe", "not YAML text"),
        (b"a: !!python/object/apply:os.getcwd []\n", "line 1"),
    ],
)
def test_a_broken_file_names_itself_and_the_cure(tmp_path, content, message):
    (tmp_path / "a.yaml").write_bytes(content)
    with pytest.raises(InputError, match=f"a.yaml.*{message}"):
        read_yaml(tmp_path / "a.yaml")


@pytest.mark.parametrize("listen", ["0.0.0.0:0", "[::]:0"])
def test_listening_beyond_loopback_is_refused(listen):
    with pytest.raises(InputError, match="only loopback"):
        listen_on_loopback(Address.parse(listen))

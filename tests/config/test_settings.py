from typing import Literal

import pytest

from kspfly import InputError
from kspfly.config.settings import Settings
from kspfly.config.yaml_files import parse_yaml, read_yaml
from kspfly.system.addresses import Address, listen_on_loopback
from kspfly.tasks.cruise.settings import CruiseSettings

CLEAN = "target_altitude: 3000\nweights:\n  roll: 0.001\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("0.001", "1e-3").replace("3000", "'3000'").encode(),
        CLEAN.replace("3000", "03000").replace("0.001", ".001").encode(),
        CLEAN.replace("3000", "3e3").replace("  roll", "      roll").encode(),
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
        ("increment: 1\nmach:\xa01\nbank: 2\n".encode(), "no-break spaces"),
        (b"increment:1\n", "a space after each colon"),
        (b"\x89PNG\xff\xfe", "not YAML text"),
        (b"a: !!int many\n", "invalid literal"),
        (b"a: &a [*a]\n", "larger or deeper"),
        (
            b"a0: &a0 [x]\n"
            + b"".join(
                b"a%d: &a%d [*a%d, *a%d, *a%d]\n" % (n + 1, n + 1, n, n, n) for n in range(13)
            ),
            "larger or deeper",
        ),
        (b"a: " + b"[" * 100_000, "nested over 32 deep"),
        (b"#" * 2_000_000, "over 1 MB"),
        (b"a: !!python/object/apply:os.getcwd []\n", "line 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_names_itself_and_the_cure(tmp_path, content, message):
    (tmp_path / "a.yaml").write_bytes(content)
    with pytest.raises(InputError, match=f"a.yaml.*{message}"):
        read_yaml(tmp_path / "a.yaml")


@pytest.mark.parametrize("listen", ["0.0.0.0:0", "[::]:0"])
def test_listening_beyond_loopback_is_refused(listen):
    with pytest.raises(InputError, match="only loopback"):
        listen_on_loopback(Address.parse(listen))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("045", 45),
        ("1:30", "1:30"),
        ("2026-01-02", "2026-01-02"),
        (r'"C:\new\table.yaml"', r"C:\new\table.yaml"),
        (r'"C:\\new\\table.yaml"', r"C:\new\table.yaml"),
        (r'"planes\new jet.yaml"', r"planes\new jet.yaml"),
        (r"C:\Users\Zoë\jet.yaml", r"C:\Users\Zoë\jet.yaml"),
        (r'"H\xF6he"', "Höhe"),
    ],
)
def test_values_are_read_as_they_were_meant(written, meant):
    assert parse_yaml(f"key: {written}", "a.yaml") == {"key": meant}


def test_a_format_may_be_quoted():
    class Stored(Settings):
        format: Literal[1] = 1

    assert Stored.parse({"format": "1"}, "").format == 1

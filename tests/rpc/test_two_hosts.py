"""A bridge and its client on two hosts: network namespaces that this test makes."""

import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from support import KSPFLY, PATIENCE, running

GAME_PC, LEARNER = "10.77.0.1", "10.77.0.2"


def ip(command):
    subprocess.run(["ip", *command.split()], check=True, capture_output=True)


@pytest.fixture
def hosts():
    """Prefixes that run a command on each host. The two are wired to each other alone."""
    names = [f"kspfly-{side}-{os.getpid()}" for side in ("game", "learner")]
    with ExitStack() as cleanup:
        try:
            for name in names:
                ip(f"netns add {name}")
                cleanup.callback(ip, f"netns delete {name}")
            ip(f"link add wire netns {names[0]} type veth peer name wire netns {names[1]}")
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("network namespaces need Linux, iproute2 and root")
        for name, address in zip(names, (GAME_PC, LEARNER), strict=True):
            ip(f"-n {name} address add {address}/24 dev wire")
            ip(f"-n {name} link set wire up")
            ip(f"-n {name} link set lo up")
        yield [["ip", "netns", "exec", name] for name in names]


@pytest.mark.slow
def test_pairing_across_a_network(hosts, tmp_path):
    game_pc, learner = hosts
    (tmp_path / "hosts").write_text(f"{GAME_PC} gamepc\n")
    # `ip netns exec` has mounts of its own, so this names the host for the learner alone.
    named = [*learner, "sh", "-c", 'mount --bind hosts /etc/hosts && exec "$@"', "sh"]

    def on_learner(*arguments):
        command = [*named, *KSPFLY, *arguments]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE
        )

    serve = ["serve", "--listen", "0.0.0.0:50051", "--set", "keys_dir=keys"]
    with running(*serve, cwd=tmp_path, prefix=game_pc) as bridge:
        bridge.address()
        shutil.copy(tmp_path / "keys" / "pairing.json", tmp_path)
        paired = ["--credentials", "pairing.json"]
        short = ["--speed", "1000", "--set", "episode_seconds=2"]
        flight = on_learner("fly", "flight", "--address", "gamepc:50051", *paired, *short)
        assert "Finished after 2.0 s" in flight.stdout, flight.stderr
        assert "formation" in on_learner("tasks", "--address", f"{GAME_PC}:50051", *paired).stdout
        assert "refuses plain text" in on_learner("tasks", "--address", f"{GAME_PC}:50051").stderr

        subprocess.run([*learner, "ip", "link", "set", "wire", "down"], check=True)
        assert (
            "Cannot reach" in on_learner("tasks", "--address", f"{GAME_PC}:50051", *paired).stderr
        )

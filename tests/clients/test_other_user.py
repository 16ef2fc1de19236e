"""What another user may not do. Only root can act as two users."""

import os

import pytest

from live import Collection

OTHER = {"user": 65533, "group": 65533}

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="acting as a second user needs root")


def test_another_users_command_and_attach_are_refused(sonde, build):
    with Collection(sonde, build("phases.c"), 60) as live:
        pid = live.program_pid()
        for verb in ("pause", "stop", "status"):
            done = live.command(verb, check=False, **OTHER)
            assert done.returncode == 1 and not done.stdout
            assert "only the owner" in done.stderr and "as nobody" in done.stderr
        assert "recording" in live.command("status").stdout

        folder = sonde.cwd / "other"
        folder.mkdir()
        os.chown(folder, OTHER["user"], OTHER["group"])
        done = sonde.run("collect", "hotspots", "--target-pid", pid, check=False, cwd=folder,
                         **OTHER)
        assert done.returncode == 125
        assert "belongs to nobody; run Sonde as that user" in done.stderr

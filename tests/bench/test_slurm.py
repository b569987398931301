"""A sweep as an array, on a Slurm of one node that listens only on this machine's loopback."""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import time

import pytest

import nstjax

DAEMONS = "munged", "slurmctld", "slurmd"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("quick_compiling"),
    pytest.mark.skipif(not all(map(shutil.which, DAEMONS)), reason="Slurm is not installed"),
]


def free_port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    home, user = tmp_path_factory.mktemp("slurm"), getpass.getuser()
    (home / "key").write_bytes(os.urandom(64))
    (home / "key").chmod(0o600)
    (home / "slurm.conf").write_text(
        f"""ClusterName=test
        SlurmctldHost=localhost(127.0.0.1)
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        SlurmctldPort={free_port()}
        SlurmdPort={free_port()}
        SlurmUser={user}
        SlurmdUser={user}
        AuthInfo=socket={home}/munge
        StateSaveLocation={home}
        SlurmdSpoolDir={home}
        SlurmctldPidFile={home}/slurmctld.pid
        SlurmdPidFile={home}/slurmd.pid
        ProctrackType=proctrack/linuxproc
        TaskPlugin=task/none
        MpiDefault=none
        SelectType=select/cons_tres
        SelectTypeParameters=CR_CPU
        SlurmdParameters=config_overrides
        NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
        PartitionName=all Nodes=localhost Default=YES
        """
    )
    monkeypatch.setenv("SLURM_CONF", str(home / "slurm.conf"))
    files = [f"--{name}-file={home / name}" for name in ("key", "pid", "seed")]
    commands = (
        ["munged", "--foreground", "--force", f"--socket={home}/munge", *files],
        ["slurmctld", "-D"],
        ["slurmd", "-D", "-N", "localhost"],
    )
    with contextlib.ExitStack() as stack:
        for command in commands:
            stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
            time.sleep(0.5)
        yield


@pytest.mark.usefixtures("cluster")
def test_trials_run_as_an_array(tiny, tmp_path):
    grid = {"norm": ["instance", "batch"], "seed": [0, 1]}
    search = tiny | {"method": "johnson", "steps": 2, "batch": 2, "blocks": 0, "grid": grid}
    search |= {"compare": {"metrics": ["ssim"], "size": 32}}
    search |= {"slurm": {"time": 10, "partition": "all", "trials_per_task": 2}}
    with pytest.raises(nstjax.InputError, match="partitoin"):
        nstjax.sweep(search | {"slurm": {"partitoin": "all"}}, output=tmp_path / "out", slurm=True)
    assert not (tmp_path / "out").exists()
    rows = nstjax.sweep(search, output=tmp_path / "out", slurm=True)
    assert [(row["status"], row["step"]) for row in rows] == [("finished", 2)] * 4
    jobs = subprocess.check_output(["scontrol", "show", "job", "--oneliner"], text=True)
    assert [f"ArrayTaskId={n} " in jobs for n in range(3)] == [True, True, False]

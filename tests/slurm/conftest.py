"""A single-node Slurm, with its own key, state and logs in a temporary folder."""

import os
import socket
import subprocess
from contextlib import ExitStack

import pytest
from harness import wait_until

CONFIGURATION = """\
ClusterName=kerf
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=node Default=YES
"""


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """The environment in which Slurm's commands reach it."""
    if os.getppid() != 1 and os.getpid() != 1:
        pytest.skip("run make test-slurm, which keeps this Slurm off the network")
    folder = tmp_path_factory.mktemp("slurm")
    host = socket.gethostname().partition(".")[0]
    (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, folder=folder))
    (folder / "munge.key").write_bytes(os.urandom(128))
    place = {"SLURM_CONF": str(folder / "slurm.conf")}
    env = {**os.environ, **place}

    def node_is_idle():
        return subprocess.run(["sinfo", "-ho%t"], env=env, capture_output=True).stdout == b"idle\n"

    with ExitStack() as daemons:

        def start(*command):
            daemon = daemons.enter_context(subprocess.Popen(command, env=env))
            daemons.callback(daemon.terminate)

        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_until((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "node")
        wait_until(node_is_idle)
        yield place

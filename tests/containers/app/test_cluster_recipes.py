"""The commands of docs/how-to/run-on-a-cluster.md, read from that page and run between containers."""

import os
import re
import shutil

import pytest

from tests.containers.app.engine import ROOT, USER, build, docker, mounted, rows, write_work

WAIT_S = 180
PROCESSES = "cat /proc/[0-9]*/comm || true"
SLURM_CONF = """
ClusterName=test
SlurmctldHost=head
SlurmUser=root
StateSaveLocation=/tmp
SlurmdSpoolDir=/var/spool/slurmd
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=node1 CPUs=2
PartitionName=all Nodes=node1 Default=YES
"""


def recipe(heading):
    """The commands under a heading, one to a line."""
    section = (ROOT / "docs/how-to/run-on-a-cluster.md").read_text().partition(f"## {heading}\n")[2]
    return re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1].replace("\\\n", "").splitlines()


@pytest.fixture
def host(prefix):
    """Start a container that others know by `name`. Returns a function that runs a shell command there."""
    docker("network", "create", "--internal", prefix)

    def start(name, image, *options):
        place = (f"--name={prefix}-{name}", f"--hostname={name}", f"--network={prefix}", f"--network-alias={name}")
        docker("run", "-d", *place, "--dns=127.0.0.1", *options, "--entrypoint=tini", image, "sleep", "infinity")
        return lambda script, *options: docker("exec", *options, f"{prefix}-{name}", "sh", "-ec", script)

    return start


def assert_graded_as_on_one_machine(app, grade, folder):
    app(*grade, "--out=near.jsonl")
    assert rows(folder / "far.jsonl") == rows(folder / "near.jsonl")
    assert {row["passed"] for row in rows(folder / "far.jsonl")} == {True, False}


def test_workers_join_through_ssh_tunnels_and_end_with_them(app_image, app, host, folder, eventually):
    grade = write_work(folder, 4)
    head = host("head", app_image, *mounted(folder))
    head(f"{recipe('Try it on one machine')[0].removesuffix('&')} >scheduler.log 2>&1", "-d")
    key = head("mkdir -p /root/.ssh; cd /root/.ssh; ssh-keygen -qt ed25519 -N '' -f id_ed25519; cat *.pub", "-u0")
    head("echo 'User fuzzeval' >/root/.ssh/config", "-u0")
    eventually(lambda: "Scheduler at" in head("cat scheduler.log || true"), WAIT_S)

    nodes = {name: host(name, app_image) for name in ("node1", "node2")}
    for port, (name, node) in enumerate(nodes.items(), 9001):
        node(f"chmod 755 .; mkdir .ssh; echo '{key}' >.ssh/authorized_keys")
        host_key = node("mkdir -p /run/sshd; /usr/sbin/sshd; cat /etc/ssh/ssh_host_ed25519_key.pub", "-u0")
        eventually(lambda name=name: head(f"ssh-keyscan {name} || true"), WAIT_S)
        (tunnel,) = recipe("Over SSH")
        tunnel = tunnel.replace("node1", name).replace("9001", str(port)).replace("dask", "/opt/fuzzeval/bin/dask")
        head(f"echo '{name} {host_key}' >>/root/.ssh/known_hosts", "-u0")
        head(f"echo $$ >/root/{name}.pid; exec {tunnel} >{name}.log 2>&1", "-u0", "-d")
    for name in nodes:
        eventually(lambda name=name: "Registered to" in head(f"cat {name}.log || true"), WAIT_S)

    head(f"fuzzeval-tui {' '.join(grade)} --out=far.jsonl --scheduler tcp://127.0.0.1:8786")
    assert_graded_as_on_one_machine(app, grade, folder)

    for name, node in nodes.items():
        assert "dask" in node(PROCESSES)
        head(f"kill $(cat /root/{name}.pid)", "-u0")
    eventually(lambda: not any("dask" in node(PROCESSES) for node in nodes.values()), WAIT_S)


@pytest.mark.skipif(not os.environ.get("FUZZEVAL_TEST_SLURM"), reason="set FUZZEVAL_TEST_SLURM=1 to install SLURM")
def test_slurm_starts_workers_for_a_scheduler_under_tls(app_image, app, host, folder, tmp_path, eventually):
    (context := tmp_path / "context").mkdir()
    (context / "slurm.conf").write_text(SLURM_CONF)
    (context / "Dockerfile").write_text(
        f"FROM {app_image}\nUSER root\n"
        "RUN apt-get update && apt-get install --yes --no-install-recommends slurm-wlm munge"
        f" && useradd --non-unique --uid {USER.split(':')[0]} someone\n"
        "COPY slurm.conf /etc/slurm/\n"
    )
    image = build("fuzzeval-test-slurm", context)
    grade = write_work(folder, 4)
    shutil.copytree(ROOT / "deploy", folder / "deploy", ignore=shutil.ignore_patterns("certificates"))
    head, node = (host(name, image, *mounted(folder)) for name in ("head", "node1"))
    for machine, daemon in ((head, "slurmctld"), (node, "slurmd")):
        machine(f"service munge start; {daemon}", "-u0")
    eventually(lambda: head("sinfo --noheader --format=%T || true") == "idle", WAIT_S)

    certificates, variable, scheduler, command = recipe("With TLS")
    (submit,) = recipe("On SLURM")
    head(certificates)
    head(f"{variable}; {scheduler.removesuffix('&')}", "-d")
    head(f"{variable}; {submit.replace('1-20', '1-2').replace('16', '1')}")
    eventually(lambda: head("cat slurm-*.out || true").count("Registered to") == 2, WAIT_S)
    head(f"{variable}; {command} {' '.join(grade[2:])} --out=far.jsonl")
    assert_graded_as_on_one_machine(app, grade, folder)

    head("scancel --me")
    eventually(lambda: not head("squeue --noheader"), WAIT_S)

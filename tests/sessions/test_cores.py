import pytest

from fuzzeval.sessions.workers.cores import cpu_quotas

V1, V2 = "cgroup cgroup rw,cpu,cpuacct", "cgroup2 cgroup2 rw"


@pytest.mark.parametrize(
    ("group", "system", "root", "quotas", "expected"),
    [
        ("0::/", V2, "/", {".": 150_000}, [1.5]),  # a container
        ("0::/slice/job/step", V2, "/", {"slice": 400_000, "slice/job": 200_000, "slice/job/step": "max"}, [2, 4]),
        ("0::/../other", V2, "/", {".": 100_000}, []),  # outside its cgroup namespace
        ("3:cpu,cpuacct:/docker/1", V1, "/docker/1", {".": 50_000}, [0.5]),
        ("3:cpu,cpuacct:/pod/1", V1, "/", {".": -1, "pod": 300_000, "pod/1": -1}, [3]),
        ("3:cpuset:/pod", V1, "/", {"pod": 300_000}, []),
    ],
)
def test_the_quota_of_every_enclosing_cgroup_counts(tmp_path, group, system, root, quotas, expected):
    point = tmp_path / "mounted here"
    for name, quota in quotas.items():
        (point / name).mkdir(parents=True, exist_ok=True)
        v1_files = {"cpu.cfs_quota_us": f"{quota}\n", "cpu.cfs_period_us": "100000\n"}
        for file, text in (v1_files if system == V1 else {"cpu.max": f"{quota} 100000\n"}).items():
            (point / name / file).write_text(text)
    (tmp_path / "cgroup").write_text(f"{group}\n")
    escaped = str(point).replace(" ", r"\040")
    (tmp_path / "mountinfo").write_text(f"37 36 0:33 {root} {escaped} rw,relatime master:9 - {system}\n")
    assert list(cpu_quotas(tmp_path)) == expected


def test_a_system_without_proc_has_no_quota(tmp_path):
    assert not list(cpu_quotas(tmp_path))

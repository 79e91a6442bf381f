"""Finding and removing the processes and files that a child leaves. The host uses these too."""

import os

_SIGKILL = 9
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_KERNEL_LISTS_CHILDREN = os.path.exists("/proc/thread-self/children")


def read_proc(path: str) -> bytes:
    """A file under /proc, or nothing if its process has gone."""
    try:
        with open(f"/proc/{path}", "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def stat_fields(task: int | str) -> list[bytes]:
    """State, parent, group, session and so on; empty if the task has gone."""
    return read_proc(f"{task}/stat").rpartition(b")")[2].split()


def all_pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def threads_of(pid: int) -> list[str]:
    """Each thread's folder under /proc."""
    try:
        return [f"{pid}/task/{tid}" for tid in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def children_of(pid: int) -> list[int]:
    if _KERNEL_LISTS_CHILDREN:
        return [int(child) for thread in threads_of(pid) for child in read_proc(f"{thread}/children").split()]
    return [other for other in all_pids() if stat_fields(other)[1:2] == [b"%d" % pid]]


def kill_child(pid: int) -> None:
    """Kill an unreaped child, whose id is therefore still its own, and any group that it leads."""
    for target in (-pid, pid):
        try:
            os.kill(target, _SIGKILL)
        except ProcessLookupError:
            continue


def kill_descendants() -> None:
    """Kill and reap until nothing is left. In a subreaper, every orphan turns up as a child sooner or later."""
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            children = children_of(os.getpid())
            for pid in children:
                kill_child(pid)
            for pid in children:
                os.waitpid(pid, 0)
    except ChildProcessError:
        return


def empty_folder(path: str, mounts: tuple[str, ...] = ()) -> None:
    """Remove everything in a folder that nobody is writing to, whatever its modes and depth, but for `mounts`."""
    os.chmod(path, 0o700)
    if len(os.listdir(path)) == len(mounts):
        return
    # One descriptor and no recursion: a child can nest folders deeper than any path or stack.
    fd = os.open(path, _FOLDER)
    pending = [_unlink_files(fd, mounts)]
    try:
        while pending[-1] or len(pending) > 1:
            descending = bool(pending[-1])
            name = pending[-1][-1] if descending else ".."
            if descending:
                os.chmod(name, 0o700, dir_fd=fd)
            previous, fd = fd, os.open(name, _FOLDER, dir_fd=fd)
            os.close(previous)
            if descending:
                pending.append(_unlink_files(fd))
            else:
                pending.pop()
                os.rmdir(pending[-1].pop(), dir_fd=fd)
    finally:
        os.close(fd)


def _unlink_files(fd: int, mounts: tuple[str, ...] = ()) -> list[str]:
    """Unlink all but the subfolders, and return their names."""
    folders = []
    for entry in [entry for entry in os.scandir(fd) if entry.name not in mounts]:
        if entry.is_dir(follow_symlinks=False):
            folders.append(entry.name)
        else:
            os.unlink(entry.name, dir_fd=fd)
    return folders

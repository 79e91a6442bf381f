/* Preloaded into cargo and rustc while they build the crates.
 *
 * rustc writes a library in a folder of its own and then renames it. Landlock's first version (Linux 5.13 to 5.18)
 * refuses every rename across folders with EXDEV, so the file is then copied instead, as mv does. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

int rename(const char *from, const char *to) {
    struct stat about;
    if (renameat(AT_FDCWD, from, AT_FDCWD, to) == 0) return 0;
    if (errno != EXDEV || lstat(from, &about) != 0 || !S_ISREG(about.st_mode)) return -1;
    int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0) return -1;
    unlink(to);
    int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, about.st_mode & 0777);
    ssize_t sent = -1;
    if (copy >= 0) {
        while ((sent = sendfile(copy, source, NULL, 1 << 24)) > 0) {}
        close(copy);
    }
    close(source);
    return sent == 0 ? unlink(from) : -1;
}

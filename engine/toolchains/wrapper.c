/* Stands before a program's main, by the linker's --wrap. */

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int __real_main(int argc, char **argv, char **environment);

int __lsan_do_recoverable_leak_check(void) __attribute__((weak));

static char token[4096];

/* LeakSanitizer looks only at a normal exit, and a failed assert aborts. */
static void look_for_leaks(int number) {
    signal(number, SIG_DFL);
    __lsan_do_recoverable_leak_check();
}

__attribute__((constructor(101))) static void set_up(void) {
    if (__lsan_do_recoverable_leak_check) signal(SIGABRT, look_for_leaks);
    const char *given = getenv("FUZZEVAL_TOKEN");
    strncpy(token, given ? given : "", sizeof token - 1);
    unsetenv("FUZZEVAL_TOKEN");
}

/* Only tests that have run to their end come here, so a program that calls exit(0) itself does not pass. */
static int finish(int status) {
    int file = open(token, O_WRONLY | O_CREAT, 0600);
    /* The program's exit handlers run after this and could change the status, so a failure is written down. */
    if (status & 0xFF) (void) !write(file, "1", 1);
    close(file);
    return status;
}

/* A failed assert calls this. Defining it here makes any definition in the program, however spelt, fail to link. */
void __assert_fail(const char *test, const char *file, unsigned line, const char *function) {
    fprintf(stderr, "program: %s:%u: %s: Assertion `%s' failed.\n", file, line, function, test);
    abort();
}

void fuzzeval_exit(int status) { exit(finish(status)); }

/* Valgrind takes half a second to start, so one start serves all of the inputs, each in a fork. */
static int run_each(int count, int argc, char **argv, char **environment) {
    int died = 0, status;
    for (int number = 0; number < count; number++) {
        if (fork() == 0) {
            char name[32];
            snprintf(name, sizeof name, "input-%d", number);
            dup2(open(name, O_RDONLY), 0);
            dup2(open("/dev/null", O_WRONLY), 1);
            exit(__real_main(argc, argv, environment));
        }
        died |= wait(&status) < 0 || WIFSIGNALED(status);
    }
    return finish(died);
}

int __wrap_main(int argc, char **argv, char **environment) {
    const char *count = getenv("FUZZEVAL_INPUTS");
    return count ? run_each(atoi(count), argc, argv, environment) : finish(__real_main(argc, argv, environment));
}

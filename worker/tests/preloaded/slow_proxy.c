// Makes the proxy of MPICH's starter as slow as it is on a busy host. Other programs run as usual.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { LAG_MICROSECONDS = 5000 };

static void lag(void) {
    if (strstr(program_invocation_name, "hydra_pmi_proxy")) usleep(LAG_MICROSECONDS);
}

// It wakes late, and so finds a rank's last words and its abort waiting together.
int poll(struct pollfd *files, nfds_t count, int timeout) {
    int (*real_poll)(struct pollfd *, nfds_t, int) = dlsym(RTLD_NEXT, "poll");
    real_poll(files, count, timeout);
    lag();
    return real_poll(files, count, 0);
}

ssize_t read(int file, void *bytes, size_t size) {
    ssize_t (*real_read)(int, void *, size_t) = dlsym(RTLD_NEXT, "read");
    lag();
    return real_read(file, bytes, size);
}

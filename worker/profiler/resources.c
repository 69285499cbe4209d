#include "resources.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static const uint64_t EVENTS[COUNTERS] = {
    [CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
    [INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
    [CACHE_MISSES] = PERF_COUNT_HW_CACHE_MISSES,
};

/* As the kernel gives it. A counter that takes turns with others runs for only part of the time. */
struct counter_reading {
    uint64_t value, time_enabled, time_running;
};

static struct {
    int descriptor;
    uint64_t id;
    struct counter_reading at_start;
} counters[COUNTERS];

static int counter_error;
static struct rusage usage_at_start;

/* Counters follow only the threads that start after them, so they are opened before `main`. */
__attribute__((constructor)) static void open_counters(void) {
    int program_errno = errno;
    for (int index = 0; index < COUNTERS && !counter_error; index++) {
        struct perf_event_attr event = {
            .size = sizeof event,
            .type = PERF_TYPE_HARDWARE,
            .config = EVENTS[index],
            .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
            .inherit = 1,
            .exclude_kernel = 1,
            .exclude_hv = 1,
        };
        int descriptor = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
        counters[index].descriptor = descriptor;
        if (descriptor < 0 || ioctl(descriptor, PERF_EVENT_IOC_ID, &counters[index].id) != 0) counter_error = errno;
    }
    errno = program_errno;
}

static struct counter_reading read_counter(int index) {
    struct counter_reading reading = {0};
    if (counter_error) return reading;
    /* The program may have closed the descriptor, and opened a file of its own in its place. */
    int descriptor = counters[index].descriptor;
    uint64_t id;
    if (ioctl(descriptor, PERF_EVENT_IOC_ID, &id) != 0 || id != counters[index].id ||
        read(descriptor, &reading, sizeof reading) != sizeof reading) {
        counter_error = EBADF;
    }
    return reading;
}

static uint64_t counted_since_start(int index) {
    struct counter_reading now = read_counter(index), start = counters[index].at_start;
    if (!counter_error && now.time_running == start.time_running) counter_error = EBUSY;
    if (counter_error) return 0;
    double share_running = (double)(now.time_running - start.time_running) / (double)(now.time_enabled - start.time_enabled);
    return (uint64_t)((double)(now.value - start.value) / share_running);
}

/* `ru_maxrss` is only the last resort, since it includes what the process was before `exec`. */
static uint64_t peak_memory(const struct rusage *usage) {
    uint64_t kibibytes = (uint64_t)usage->ru_maxrss;
    FILE *status = fopen("/proc/self/status", "re");
    if (status) {
        char line[256];
        while (fgets(line, sizeof line, status) && sscanf(line, "VmHWM: %" SCNu64, &kibibytes) != 1) continue;
        fclose(status);
    }
    return kibibytes * 1024;
}

static uint64_t cpu_time(const struct rusage *usage) {
    uint64_t seconds = (uint64_t)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec);
    uint64_t microseconds = (uint64_t)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec);
    return seconds * 1000000000 + microseconds * 1000;
}

void start_resources(void) {
    getrusage(RUSAGE_SELF, &usage_at_start);
    for (int index = 0; index < COUNTERS; index++) counters[index].at_start = read_counter(index);
}

struct resources used_resources(void) {
    struct resources used;
    for (int index = 0; index < COUNTERS; index++) used.summed.counters[index] = counted_since_start(index);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    used.summed.cpu_time = cpu_time(&usage) - cpu_time(&usage_at_start);
    used.summed.involuntary_switches = (uint64_t)(usage.ru_nivcsw - usage_at_start.ru_nivcsw);
    used.largest.peak_memory = peak_memory(&usage);
    used.largest.counter_error = (uint64_t)counter_error;
    return used;
}

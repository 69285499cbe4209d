/* What a rank takes from its host. */
#pragma once

#include <stdint.h>

enum { CYCLES, INSTRUCTIONS, CACHE_MISSES, COUNTERS };

struct resources {
    /* These two are reduced to their largest over ranks, and the rest to their sum. */
    struct {
        /* Bytes, since the process began. */
        uint64_t peak_memory;
        /* The `errno` of a counter that cannot be had, or 0. */
        uint64_t counter_error;
    } largest;
    struct {
        /* Nanoseconds. */
        uint64_t cpu_time;
        uint64_t involuntary_switches;
        uint64_t counters[COUNTERS];
    } summed;
};

void start_resources(void);
/* What has been used since `start_resources`. */
struct resources used_resources(void);

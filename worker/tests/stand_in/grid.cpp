// Plays a CUDA thread grid on one CPU thread, for the kernel in kernel.cu, which has one block size.
//
// Blocks run one after another. Each thread of a block is a fibre that runs until it must meet the
// others, at a shuffle, a barrier or its end, and then hands over to the next.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

namespace grid {

constexpr unsigned MOST_THREADS = 1024, LANES = 32, STACK_BYTES = 64 << 10;

struct Fibre {
    void *resume[5];
    unsigned shuffles;
} fibres[MOST_THREADS], caller;

alignas(64) char stacks[MOST_THREADS][STACK_BYTES];
unsigned threads, meeting_line;

struct {
    unsigned x;
} thread_index, block_index;

// The compiler's own jumps save three registers; swapcontext would make a system call each time.
[[gnu::noinline]] void jump(Fibre &to) { __builtin_longjmp(to.resume, 1); }

[[gnu::noinline]] void hand_over(Fibre &from, Fibre &to) {
    if (!__builtin_setjmp(from.resume)) jump(to);
}

inline void meet(unsigned line) {
    const unsigned thread = thread_index.x;
    if (thread == 0) meeting_line = line;
    if (line != meeting_line) {
        fprintf(stderr, "stand-in: threads of a block wait at lines %u and %u\n", meeting_line, line);
        abort();
    }
    thread_index.x = thread + 1 == threads ? 0 : thread + 1;
    hand_over(fibres[thread], fibres[thread_index.x]);
}

// Two sets of slots take turns, since earlier threads have gone on to their next shuffle.
template <class T> T shuffle(T value, int distance, unsigned line) {
    static T slots[2][MOST_THREADS];
    const unsigned thread = thread_index.x;
    T *set = slots[fibres[thread].shuffles++ % 2];
    set[thread] = value;
    meet(line);
    return thread % LANES + distance < LANES ? set[thread + distance] : value;
}

}  // namespace grid

#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(threads)
#define threadIdx grid::thread_index
#define blockIdx grid::block_index
#define __syncthreads() grid::meet(__LINE__)
#define __shfl_up_sync(lanes, value, distance) grid::shuffle(value, -(distance), __LINE__)
#define __shfl_down_sync(lanes, value, distance) grid::shuffle(value, distance, __LINE__)

inline int min(int a, int b) { return b < a ? b : a; }
inline float fabs(float value) { return __builtin_fabsf(value); }
inline double fabs(double value) { return __builtin_fabs(value); }
inline long long __double_as_longlong(double value) { return __builtin_bit_cast(long long, value); }

inline void atomicMax(unsigned long long *place, unsigned long long value) {
    if (value > *place) *place = value;
}

#include "kernel.cu"

namespace grid {

void (*kernel)(Pass);
Pass argument;

// The last thread to end a block hands back to the caller.
void live() {
    const unsigned thread = thread_index.x;
    hand_over(fibres[thread], caller);
    for (;;) {
        kernel(argument);
        if (thread + 1 < threads) {
            meet(0);
        } else {
            hand_over(fibres[thread], caller);
        }
    }
}

[[gnu::noinline]] void make_fibre(unsigned index) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {stacks[index], 0, STACK_BYTES};
    makecontext(&context, live, 0);
    thread_index.x = index;
    if (!__builtin_setjmp(caller.resume)) setcontext(&context);
}

}  // namespace grid

extern "C" {

size_t argument_bytes = sizeof(Pass);

void play(void (*kernel)(Pass), const void *argument, unsigned blocks, unsigned threads) {
    for (; grid::threads < threads; grid::threads++) grid::make_fibre(grid::threads);
    grid::kernel = kernel;
    memcpy(&grid::argument, argument, sizeof(Pass));
    // Backwards, because a GPU promises no order.
    for (blockIdx.x = blocks; blockIdx.x-- > 0;) {
        threadIdx.x = 0;
        grid::hand_over(grid::caller, grid::fibres[0]);
    }
}
}

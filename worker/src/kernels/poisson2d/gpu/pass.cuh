// What the three methods share. sweep.rs defines Real, WIDTH, THREADS, TILE_ROWS, DEPTH and MARGIN.

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffu;

// The values that one instruction loads. Rows are aligned to vectors, and padded to whole ones.
struct alignas(sizeof(Real) * WIDTH) Vector {
    Real at[WIDTH];
};

// Mirrors `Pass` in sweep.rs. Row 0 is the rank's first; the halos hold DEPTH rows each.
struct Pass {
    // Row 0 of u.
    const Real *inner;
    // The middle of u's pair of halos: the one above the rows ends here, and the one below starts.
    const Real *halos;
    // Row 0 of f, which has its halo rows around it.
    const Real *f;
    Real *next;
    // For each iteration, the bits of the largest update as a double.
    unsigned long long *largest;
    int pitch, columns, rows;
    // This launch computes rows first..end, in tiles of `tile_rows`, `strips` to a row.
    int first, end, tile_rows, strips;
    int iterations;

    __device__ long long offset(int row) const { return (long long)row * pitch; }

    __device__ const Real *u(int row) const {
        // This uses two selections, because a branch would keep loads from being issued together.
        const Real *start = unsigned(row) < unsigned(rows) ? inner : halos;
        return start + offset(row < rows ? row : row - rows);
    }

    __device__ int left_of(int column) const { return (column == 0 ? columns : column) - 1; }
    __device__ int right_of(int column) const { return column + 1 >= columns ? 0 : column + 1; }
};

// This block's part of a launch.
struct Tile {
    int strip, first, end;

    __device__ explicit Tile(const Pass &pass)
        : strip(blockIdx.x % pass.strips),
          first(pass.first + blockIdx.x / pass.strips * pass.tile_rows),
          end(min(first + pass.tile_rows, pass.end)) {}
};

// The order of the sum is the CPU's, so the bits are too.
__device__ inline Real relax(Real f, Real right, Real left, Real up, Real down) {
    return Real(-0.25) * (f - (((right + left) + up) + down));
}

__device__ inline Real larger(Real a, Real b) { return b > a ? b : a; }

// Raises `largest` to the largest `update` in the block. Every thread of the block must call it.
// An integer maximum serves, because doubles that are not negative sort as their bits do.
__device__ inline void raise_to(unsigned long long *largest, Real update) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        update = larger(update, __shfl_down_sync(ALL_LANES, update, distance));
    }
    if constexpr (THREADS > WARP) {
        __shared__ Real by_warp[THREADS / WARP];
        if (threadIdx.x % WARP == 0) by_warp[threadIdx.x / WARP] = update;
        __syncthreads();
        if (threadIdx.x == 0) {
            for (Real other : by_warp) update = larger(update, other);
        }
    }
    if (threadIdx.x == 0) atomicMax(largest, (unsigned long long)__double_as_longlong(update));
}

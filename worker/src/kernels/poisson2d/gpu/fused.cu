// The method `fused`: one iteration and its largest update, at the speed of memory.
//
// A thread takes one vector from each row of a tile, and issues all its loads before it needs any.
// Tiles are low, so those that share a row run at the same time and find it in the cache.

__device__ inline Vector vector_at(const Real *place) { return *(const Vector *)place; }

__device__ inline Real relax_vectors(const Pass &pass, const Tile &tile, int column) {
    // The last vector of a row may end in padding, which no real column reads.
    const int last = min(WIDTH, pass.columns - column) - 1;
    Vector u[TILE_ROWS + 2], f[TILE_ROWS];
    Real left[TILE_ROWS], right[TILE_ROWS];
    u[0] = vector_at(pass.u(tile.first - 1) + column);
#pragma unroll
    for (int i = 0; i <= TILE_ROWS; i++) {
        // A tile that is cut short loads a row again, which is cheaper than a branch.
        const int row = min(tile.first + i, tile.end);
        const Real *values = pass.u(row);
        u[i + 1] = vector_at(values + column);
        if (i == TILE_ROWS) break;
        f[i] = vector_at(pass.f + pass.offset(row) + column);
        left[i] = values[pass.left_of(column)];
        right[i] = values[pass.right_of(column + last)];
    }
    Real largest = 0;
#pragma unroll
    for (int i = 0; i < TILE_ROWS; i++) {
        const bool inside = tile.first + i < tile.end;
        const Vector &centre = u[i + 1];
        Vector next;
#pragma unroll
        for (int j = 0; j < WIDTH; j++) {
            next.at[j] = relax(f[i].at[j], j < last ? centre.at[(j + 1) % WIDTH] : right[i],
                               j > 0 ? centre.at[(j + WIDTH - 1) % WIDTH] : left[i], u[i].at[j],
                               u[i + 2].at[j]);
            if (inside && j <= last) largest = larger(largest, fabs(next.at[j] - centre.at[j]));
        }
        if (inside) *(Vector *)(pass.next + pass.offset(tile.first + i) + column) = next;
    }
    return largest;
}

extern "C" __global__ void __launch_bounds__(THREADS) sweep(const Pass pass) {
    const Tile tile(pass);
    const int column = (tile.strip * THREADS + threadIdx.x) * WIDTH;
    raise_to(pass.largest, column < pass.columns ? relax_vectors(pass, tile, column) : 0);
}

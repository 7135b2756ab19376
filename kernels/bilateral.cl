/* OpenCV's bilateral filter of an image of 1, 3 or 4 interleaved CHANNELS.
 * ALGORITHM picks the kernel, and spaces/bilateral.json says how each is launched:
 *     DIRECT  each pixel reads its disc from global memory
 *     TILED   each thread makes PIXELS pixels from a shared tile
 *     PAIRED  the weight between two pixels is computed once, and serves both */
#include "bilateral.clh"

#define DIRECT 1
#define TILED 2
#define PAIRED 3

/* The weight at a distance d, in space or in colour, is 2 to the power of -(d * scale)^2. */
#define FILTER_ARGUMENTS                                                                           \
    GLOBAL sample *RESTRICT dst, GLOBAL const sample *RESTRICT src,                                \
        CONSTANT float *RESTRICT spatial, GLOBAL const float *RESTRICT color, int width,           \
        int height, float spatial_scale, float color_scale, int dst_pitch, int src_pitch

#define THREAD (THREAD_Y * BLOCK_X + THREAD_X)

/* Declares `weigh`, which is ready after the next barrier. */
#if WEIGHTS == TABLE
#define DECLARE_WEIGHER                                                                            \
    SHARED float shared_color[COLOR_LEVELS];                                                       \
    for (int i = THREAD; i < COLOR_LEVELS; i += BLOCK_X * BLOCK_Y)                                 \
        shared_color[i] = color[i];                                                                \
    weigher weigh = {spatial, shared_color, spatial_scale, color_scale}
#else
#define DECLARE_WEIGHER weigher weigh = {spatial, 0, spatial_scale, color_scale}
#endif

#if ALGORITHM == DIRECT
KERNEL(BLOCK_X, BLOCK_Y) bilateral(FILTER_ARGUMENTS) {
    DECLARE_WEIGHER;
    if (WEIGHTS == TABLE)
        BARRIER();
    int x = GROUP_X * BLOCK_X + THREAD_X, y = GROUP_Y * BLOCK_Y + THREAD_Y;
    if (x >= width || y >= height)
        return;
    pixel center = pixel_at(src, x, y, width, height, src_pitch);
    pixel_sum sum = weighted(0, center);
    UNROLLED_BY(1)
    for (int dy = -RADIUS; dy <= RADIUS; dy++) {
        UNROLLED_BY(1)
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            if (dx * dx + dy * dy > DISC)
                continue;
            pixel near = pixel_at(src, x + dx, y + dy, width, height, src_pitch);
            sum = add_weighted(sum, weight_between(&weigh, center, near, dx * dx + dy * dy), near);
        }
    }
    store_mean(dst + (y * dst_pitch + x * CHANNELS), sum);
}

#elif ALGORITHM == TILED
#define HALO ROUND_UP(RADIUS, HALO_ALIGN)
#define PITCH (BLOCK_X + 2 * HALO)
#define TILE_PIXELS (PITCH * (BLOCK_Y * PIXELS + 2 * RADIUS))

/* UNROLL 0 keeps the loops over the disc. 1 unrolls half of it, which runs for the left and for the
 * right; 2 unrolls it all. */
#if UNROLL == 0
#define DISC_LOOP UNROLLED_BY(1)
#else
#define DISC_LOOP UNROLLED
#endif
#if UNROLL == 2
#define SIDE_LOOP UNROLLED
#else
#define SIDE_LOOP UNROLLED_BY(1)
#endif

/* A thread's pixels are one below the other, so each neighbour that it reads serves several.
 * `column` is level with the first of them, and `dx` away. */
INLINE void add_column(pixel_sum *sums, const pixel *centers, LOCAL const pixel *column, int dx,
                       const weigher *weigh) {
    DISC_LOOP
    for (int row = -RADIUS; row < PIXELS + RADIUS; row++) {
        pixel near = column[row * PITCH];
        UNROLLED
        for (int i = 0; i < PIXELS; i++) {
            int squared = dx * dx + (row - i) * (row - i);
            if (squared > 0 && squared <= DISC)
                sums[i] =
                    add_weighted(sums[i], weight_between(weigh, centers[i], near, squared), near);
        }
    }
}

KERNEL(BLOCK_X, BLOCK_Y) bilateral(FILTER_ARGUMENTS) {
    SHARED pixel tile[TILE_PIXELS];
    DECLARE_WEIGHER;
    int left = GROUP_X * BLOCK_X, top = GROUP_Y * BLOCK_Y * PIXELS;
    for (int i = THREAD; i < TILE_PIXELS; i += BLOCK_X * BLOCK_Y)
        tile[i] = pixel_at(src, left - HALO + i % PITCH, top - RADIUS + i / PITCH, width, height,
                           src_pitch);
    BARRIER();

    LOCAL const pixel *first = tile + (RADIUS + THREAD_Y * PIXELS) * PITCH + HALO + THREAD_X;
    pixel centers[PIXELS];
    pixel_sum sums[PIXELS];
    UNROLLED
    for (int i = 0; i < PIXELS; i++) {
        centers[i] = first[i * PITCH];
        sums[i] = weighted(1, centers[i]);
    }
    add_column(sums, centers, first, 0, &weigh);
    SIDE_LOOP
    for (int side = -1; side <= 1; side += 2) {
        DISC_LOOP
        for (int dx = 1; dx <= RADIUS; dx++)
            add_column(sums, centers, first + side * dx, dx, &weigh);
    }
    int x = left + THREAD_X, y = top + THREAD_Y * PIXELS;
    UNROLLED
    for (int i = 0; i < PIXELS; i++)
        if (x < width && y + i < height)
            store_mean(dst + ((y + i) * dst_pitch + x * CHANNELS), sums[i]);
}

#else
/* A block walks down a strip of the image. Each thread keeps PIXELS adjacent columns of the next
 * RADIUS + 1 rows in registers, with their sums so far. A step pairs each pixel of the top row with
 * the half of its disc that comes after it, and so completes that row. Each pair is handled by a
 * thread that owns one end; what it owes to another thread's pixel goes through shared memory.
 *
 * That halves the exponentials, at the price of RADIUS columns on each side of the strip and RADIUS
 * rows above it. Strips are therefore tall: RESIDENT blocks on each compute unit cover the image.
 *
 * Columns are counted from a thread's first. Those from 1 - RADIUS to -1, and from PIXELS to
 * PIXELS - 1 + RADIUS, are other threads', and each has a slot for what is owed to it. */
#define SLOTS (2 * RADIUS - 1)
#define SLOT_COLUMN(slot) ((slot) + 1 - RADIUS + ((slot) < RADIUS - 1 ? 0 : PIXELS))
#define MARGIN CEIL_DIV(RADIUS, PIXELS)
/* Which of a thread's columns that is, and how many threads to the right. */
#define OWNER_COLUMN(column) (((column) + MARGIN * PIXELS) % PIXELS)
#define OWNER(column) (((column) + MARGIN * PIXELS) / PIXELS - MARGIN)
#define STEPS (UNROLL + 1) /* in one pass of the loop; two halve the cost of moving the window */

typedef struct window {
    pixel pixels[RADIUS + 1][PIXELS];
    pixel_sum sums[RADIUS + 1][PIXELS];
} window;

INLINE bool is_pair(int dx, int dy) {
    return dx * dx + dy * dy <= DISC && (dy > 0 || dx > 0);
}

/* Pairs `top`, in the top row at `column`, with this thread's pixels. `owed` is its sum. */
INLINE void pair_with(window *own, pixel top, int column, pixel_sum *owed, const weigher *weigh) {
    float weights[(RADIUS + 1) * PIXELS];
    UNROLLED
    for (int n = 0; n < (RADIUS + 1) * PIXELS; n++) {
        int dy = n / PIXELS, i = n % PIXELS, dx = column - i;
        if (is_pair(dx, dy))
            weights[n] = weight_between(weigh, own->pixels[dy][i], top, dx * dx + dy * dy);
    }
    bool is_first = column < 0 || column >= PIXELS;
    UNROLLED
    for (int n = 0; n < (RADIUS + 1) * PIXELS; n++) {
        int dy = n / PIXELS, i = n % PIXELS;
        if (!is_pair(column - i, dy))
            continue;
        pixel mine = own->pixels[dy][i];
        own->sums[dy][i] = add_weighted(own->sums[dy][i], weights[n], top);
        *owed = is_first ? weighted(weights[n], mine) : add_weighted(*owed, weights[n], mine);
        is_first = false;
    }
}

/* Walks down the rows of the reflected image, without a branch. In samples. */
typedef struct row_walk {
    int offset, step, last;
} row_walk;

INLINE row_walk walk_from(int y, int pitch, int height) {
    int offset = border_index(y, height) * pitch;
    row_walk walk = {offset, border_index(y + 1, height) * pitch - offset, (height - 1) * pitch};
    return walk;
}

INLINE void load_row(samples *row, GLOBAL const sample *src, const u32 *columns, row_walk *walk) {
    UNROLLED
    for (int i = 0; i < PIXELS; i++)
        row[i] = load_samples(src + (walk->offset + columns[i]));
    walk->offset += walk->step;
    walk->step = walk->offset == 0 || walk->offset == walk->last ? -walk->step : walk->step;
}

INLINE void share_row(LOCAL pixel *to, const pixel *row) {
    UNROLLED
    for (int i = 0; i < PIXELS; i++)
        to[i * BLOCK_X] = row[i];
}

/* A sum starts with the pixel itself. */
INLINE void set_row(window *own, int dy, const samples *row) {
    UNROLLED
    for (int i = 0; i < PIXELS; i++) {
        own->pixels[dy][i] = to_pixel(row[i]);
        own->sums[dy][i] = weighted(1, own->pixels[dy][i]);
    }
}

/* Moves the window down a row. */
INLINE void advance(window *own, const samples *next) {
    UNROLLED
    for (int i = 0; i < PIXELS; i++) {
        UNROLLED
        for (int dy = 0; dy < RADIUS; dy++) {
            own->pixels[dy][i] = own->pixels[dy + 1][i];
            own->sums[dy][i] = own->sums[dy + 1][i];
        }
    }
    set_row(own, RADIUS, next);
}

/* Completes the top row into `done`, and shares the next. The pointers are to this thread's. */
INLINE void complete_row(pixel_sum *done, window *own, LOCAL pixel *tops, LOCAL pixel_sum *slots,
                         const weigher *weigh) {
    UNROLLED
    for (int i = 0; i < PIXELS; i++)
        pair_with(own, own->pixels[0][i], i, &own->sums[0][i], weigh);
    UNROLLED
    for (int slot = 0; slot < SLOTS; slot++) {
        int column = SLOT_COLUMN(slot);
        pixel_sum owed;
        pair_with(own, tops[OWNER_COLUMN(column) * BLOCK_X + OWNER(column)], column, &owed, weigh);
        slots[slot * BLOCK_X] = owed;
    }
    BARRIER();
    UNROLLED
    for (int i = 0; i < PIXELS; i++)
        done[i] = own->sums[0][i];
    UNROLLED
    for (int slot = 0; slot < SLOTS; slot++) {
        int column = SLOT_COLUMN(slot), i = OWNER_COLUMN(column);
        done[i] = add_sums(done[i], slots[slot * BLOCK_X - OWNER(column)]);
    }
    share_row(tops, own->pixels[1]);
    BARRIER();
}

KERNEL_RESIDENT(BLOCK_X, 1, RESIDENT) bilateral(FILTER_ARGUMENTS) {
    /* Threads at a block's ends reach into other rows of these arrays, or into the margins. What
     * they find there goes only to columns that are not stored. */
    SHARED pixel tops[MARGIN + PIXELS * BLOCK_X + MARGIN];
    SHARED pixel_sum slots[SLOTS * BLOCK_X];
    DECLARE_WEIGHER;
    int rows = CEIL_DIV((u32)height, (u32)GROUPS_Y), top = GROUP_Y * rows;
    int bottom = min(top + rows, height);
    int x = GROUP_X * (BLOCK_X * PIXELS - 2 * RADIUS) - RADIUS + THREAD_X * PIXELS;
    u32 columns[PIXELS];
    bool is_stored[PIXELS];
    UNROLLED
    for (int i = 0; i < PIXELS; i++) {
        int in_block = THREAD_X * PIXELS + i;
        columns[i] = border_index(x + i, width) * CHANNELS;
        is_stored[i] = in_block >= RADIUS && in_block < BLOCK_X * PIXELS - RADIUS && x + i < width;
    }

    window own;
    samples next[PIXELS]; /* loaded a whole step before its use */
    row_walk walk = walk_from(top - RADIUS, src_pitch, height);
    load_row(next, src, columns, &walk);
    UNROLLED
    for (int dy = 0; dy <= RADIUS; dy++) {
        set_row(&own, dy, next);
        load_row(next, src, columns, &walk);
    }
    if (THREAD_X < MARGIN)
        tops[THREAD_X] = tops[MARGIN + PIXELS * BLOCK_X + THREAD_X] = own.pixels[0][0];
    share_row(tops + MARGIN + THREAD_X, own.pixels[0]);
    BARRIER();

    UNROLLED_BY(1)
    for (int first = top - RADIUS; first < bottom; first += STEPS) {
        UNROLLED
        for (int step = 0; step < STEPS; step++) {
            pixel_sum done[PIXELS];
            complete_row(done, &own, tops + MARGIN + THREAD_X, slots + THREAD_X, &weigh);
            advance(&own, next);
            load_row(next, src, columns, &walk);
            int y = first + step;
            if (y < top || y >= bottom)
                continue;
            UNROLLED
            for (int i = 0; i < PIXELS; i++)
                if (is_stored[i])
                    store_mean(dst + (y * dst_pitch + columns[i]), done[i]);
        }
    }
}
#endif

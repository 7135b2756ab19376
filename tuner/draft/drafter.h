/* The steps from a traced kernel to a space, in the order in which draft.c takes them. Each settles
 * some symbols: it gives one a formula, or a use in the space. */
#pragma once

#include "tuner/draft/inputs.h"

/* An access to a buffer or an image, in elements. */
typedef struct indexing {
    const term *index; /* from term_linear() */
    const fact *facts;
    region *memory;
    bool writes;
} indexing;

/* What the kernel's own code says of one axis of its launch. */
typedef struct axis_clues {
    bool has_threads, has_blocks; /* it asks for its place */
    bool asks_block_size, asks_grid_size;
    bool is_guarded;           /* it tests its place against `length` */
    const term *block;         /* the size that it is written for, or NULL */
    const term *length, *tile; /* what the grid must cover, and each block does; or NULL */
} axis_clues;

typedef struct drafted_buffer {
    region *memory;
    const input *argument; /* NULL for a table */
    const char *name;
    element_type element;
    size_t lanes;
    const term *extent; /* in the pointer's own elements; NULL while it is not known */
    const term *offset; /* of the pointer that the kernel gets, or NULL */
    term_list shape;
    const char *basis; /* where the shape comes from */
} drafted_buffer;

typedef struct drafter {
    workspace *w;
    algebra *g;
    machine *m;
    const reading *source;
    kernel_inputs *in;
    LIST_OF(indexing) indexings;
    axis_clues clues[3];
    double known_block[3]; /* of a launch that was captured; else 0 */
    size_t axes;
    const term *block[3], *grid[3];
    const term *shared_bytes; /* CUDA's dynamic ones, or NULL */
    LIST_OF(drafted_buffer) buffers;
    term_list conditions; /* that a configuration or a problem must meet */
    string_list guesses;
} drafter;

/* indexing.c */
void indexing_gather(drafter *d);
/* Whether it is a size of the problem, or looks like one. */
bool symbol_is_dimension(const symbol *s);
/* The length of the axis that `stride` steps along, from the next larger stride of the same index;
 * NULL if there is none. `stride` holds dimensions alone. */
const term *indexing_axis_length(drafter *d, const term *index, const term *stride);
/* The dimensions among the factors of a term's first product. */
const term *term_dimensions(drafter *d, const term *t);
/* A size that the kernel takes but nothing uses yet, best for that axis; or NULL. */
symbol *indexing_spare_size(drafter *d, size_t axis);
symbol *drafter_invent_size(drafter *d, const char *name);

/* clues.c */
void clues_find(drafter *d);
/* launch.c */
void launch_choose_block(drafter *d);
void launch_choose_grid(drafter *d);
const term *launch_threads(drafter *d);
/* The symbol at the end of a chain of the host's plain copies, or NULL. */
symbol *host_origin(const term *t);

/* sizes.c */
void sizes_take_from_host(drafter *d);
void sizes_guess_arguments(drafter *d);
void sizes_settle(drafter *d);

/* parameters.c */
void parameters_note_uses(drafter *d);
void parameters_choose(drafter *d);
void parameters_constrain(drafter *d);
/* False too for one that the default breaks, since that was misread. `test` is settled. */
bool condition_is_needed(drafter *d, const term *test);
bool term_has_use(drafter *d, const term *t, symbol_use use);

/* shapes.c */
void shapes_find_extents(drafter *d);
void shapes_choose(drafter *d);
/* Of a local pointer or a dynamic array. */
const term *shapes_shared_bytes(drafter *d, const region *memory);

/* write.c. `source` and `include` are JSON values; `include` may be NULL. */
const char *space_text(drafter *d, const char *source, const char *include);

#define GUESS(d, ...) LIST_ADD((d)->w, (d)->guesses, work_printf((d)->w, __VA_ARGS__))

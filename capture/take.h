/* Taking one launch, on any back end: its arguments, and the memory that they reach, streamed to
 * disk before and after it. A function that fails leaves the cause in the take's `err`. */
#pragma once

#include "capture/session.h"

typedef struct take take;

typedef struct device_memory {
    /* Of an image, it is asked for whole rows. */
    bool (*read)(take *t, const taken_region *from, uint64_t offset, size_t bytes, void *out);
    /* Optional: the allocation that holds an address. False if there is none. */
    bool (*locate)(uint64_t address, byte_range *allocation);
} device_memory;

struct take {
    taken_launch launch;
    launch_orders orders;
    char folder[32];
    const device_memory *memory;
    void *queue;                           /* the launch's */
    const void *first_values[MAX_REGIONS]; /* of variables; NULL for zeros */
    unsigned char *chunk, *earlier_chunk;
    kerf_error err;
};

/* NULL if it fails, which ends the take too. */
take *take_begin(const launch_orders *orders, const device_memory *memory, void *queue);
/* Stores the record, or else the cause of the failure, and frees the take. */
void take_end(take *t, bool ok);

/* `given` may be NULL, for local memory. */
taken_argument *take_add_argument(take *t, taken_kind kind, const void *given, size_t bytes);
/* Sets *index to the region with that handle and start, which is added if it is new. */
bool take_add_region(take *t, uint64_t handle, uint64_t start, uint64_t bytes, uint32_t *index);
bool take_add_pointer(take *t, taken_pointer pointer);
/* Adds a pointer for each address among an argument's bytes. */
bool take_follow_addresses(take *t, const taken_argument *argument);

/* Asks `is_done` until it is, but not forever: the device may be waiting for this very thread. */
bool take_wait(take *t, bool (*is_done)(void *subject), void *subject);
/* Also takes in the memory that addresses in the regions lead to. */
bool take_save_before(take *t);
bool take_save_after(take *t);

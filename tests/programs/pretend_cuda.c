/* Stands in for a CUDA program and its driver, with the host's memory as the device's. It reports
 * one launch, which runs nothing:
 *     pretend_cuda MANGLED_NAME GRID BLOCK SHARED_BYTES ARGUMENT...
 * GRID and BLOCK are as in 8x4. An ARGUMENT is one or more of these, with commas between them:
 *     i7, f0.5   a number of 4 bytes
 *     r400       a pointer to 400 new bytes; w400, to ones that the launch changes
 *     +64        a pointer 64 bytes into the latest allocation
 *     t          a pointer to new memory that holds a pointer to the latest allocation */
#include "capture/take.h"

#include <stdlib.h>
#include <string.h>

static struct allocation {
    char *data;
    size_t bytes;
    bool is_written;
} allocations[64];
static size_t allocation_count;

static bool read_memory(take *t, const taken_region *from, uint64_t offset, size_t bytes,
                        void *out) {
    (void)t;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return memcpy(out, (const char *)(uintptr_t)from->handle + offset, bytes);
}

static bool locate(uint64_t address, byte_range *found) {
    for (const struct allocation *a = allocations; a < allocations + allocation_count; a++) {
        *found = (byte_range){(uintptr_t)a->data, (uintptr_t)a->data + a->bytes};
        if (address >= found->start && address < found->end)
            return true;
    }
    return false;
}

static char *allocate(size_t bytes, bool is_written) {
    allocations[allocation_count] = (struct allocation){calloc(bytes + 8, 1), bytes, is_written};
    return allocations[allocation_count++].data;
}

static char *make_pointer(const char *field) {
    size_t number = strtoul(field + 1, NULL, 10);
    char *latest = allocation_count ? allocations[allocation_count - 1].data : NULL;
    if (*field == '+')
        return latest + number;
    if (*field == 't')
        return memcpy(allocate(sizeof latest, false), &latest, sizeof latest);
    return allocate(number, *field == 'w');
}

static bool add_argument(take *t, char *fields) {
    char bytes[256];
    size_t used = 0;
    for (const char *field; (field = strsep(&fields, ","));) {
        if (*field == 'i')
            memcpy(bytes + used, &(int){(int)strtol(field + 1, NULL, 10)}, 4);
        else if (*field == 'f')
            memcpy(bytes + used, &(float){strtof(field + 1, NULL)}, 4);
        else
            memcpy(bytes + used, &(char *){make_pointer(field)}, 8);
        used += *field == 'i' || *field == 'f' ? 4 : 8;
    }
    const taken_argument *added = take_add_argument(t, TAKEN_VALUE, bytes, used);
    return added && take_follow_addresses(t, added);
}

static uint64_t next_axis(char **axes) {
    const char *digits = strsep(axes, "x");
    return digits ? strtoull(digits, NULL, 10) : 1;
}

int main(int argc, char **argv) {
    static const device_memory memory = {read_memory, locate};
    if (argc < 5 || !session_join())
        return 1;
    thread_shape shape;
    for (int axis = 0; axis < 3; axis++) {
        shape.block[axis] = next_axis(&argv[3]);
        shape.threads[axis] = next_axis(&argv[2]) * shape.block[axis];
    }
    launch_orders orders =
        session_count_launch(session_find_kernel(BACKEND_CUDA, argv[1]), &shape, NULL);
    take *t = orders.take ? take_begin(&orders, &memory, NULL) : NULL;
    if (!t)
        return 0;
    t->launch = (taken_launch){.number = 1,
                               .device = "a pretended GPU",
                               .axis_count = 3,
                               .shape = shape,
                               .shared_bytes = strtoull(argv[4], NULL, 10)};
    bool ok = true;
    for (int i = 5; ok && i < argc; i++)
        ok = add_argument(t, argv[i]);
    ok = ok && take_save_before(t);
    for (size_t i = 0; i < allocation_count; i++)
        memset(allocations[i].data, 1, allocations[i].is_written ? allocations[i].bytes : 0);
    take_end(t, ok && take_save_after(t));
    return 0;
}

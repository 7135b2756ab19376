#include "capture/take.h"

#include "base/clock.h"
#include "capture/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK_BYTES = 16 << 20 };

static void name_folder(char out[32], uint32_t number) {
    snprintf(out, 32, "take-%u", number);
}

take *take_begin(const launch_orders *orders, const device_memory *memory, void *queue) {
    take *t = calloc(1, sizeof *t);
    if (!t) {
        session_end_take(orders, 0, "out of memory");
        return NULL;
    }
    t->orders = *orders;
    t->memory = memory;
    t->queue = queue;
    t->launch.number = orders->number;
    name_folder(t->folder, orders->take);
    t->chunk = malloc(CHUNK_BYTES);
    t->earlier_chunk = malloc(CHUNK_BYTES);
    if (((t->chunk && t->earlier_chunk) || fail_memory(&t->err)) &&
        files_make_folder(t->folder, &t->err))
        return t;
    take_end(t, false);
    return NULL;
}

void take_end(take *t, bool ok) {
    ok = ok && files_save(t->folder, "launch", &t->launch, sizeof t->launch, &t->err);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < t->launch.region_count; i++)
        bytes += t->launch.regions[i].bytes;
    uint32_t unneeded = session_end_take(&t->orders, bytes, ok ? NULL : t->err.message);
    name_folder(t->folder, unneeded);
    if (unneeded)
        files_remove_folder(t->folder);
    free(t->chunk);
    free(t->earlier_chunk);
    free(t);
}

taken_argument *take_add_argument(take *t, taken_kind kind, const void *given, size_t bytes) {
    taken_launch *l = &t->launch;
    uint32_t at = (l->value_bytes + 7) / 8 * 8;
    if (l->argument_count == MAX_ARGUMENTS || (given && bytes > MAX_ARGUMENT_BYTES - at)) {
        error_set(&t->err, KERF_BAD_INPUT, "it has over %d arguments, or over %d bytes of them",
                  MAX_ARGUMENTS, MAX_ARGUMENT_BYTES);
        return NULL;
    }
    if (given) {
        memcpy(l->values + at, given, bytes);
        l->value_bytes = at + (uint32_t)bytes;
    }
    l->arguments[l->argument_count] = (taken_argument){.kind = kind, .at = at, .bytes = bytes};
    return &l->arguments[l->argument_count++];
}

bool take_add_region(take *t, uint64_t handle, uint64_t start, uint64_t bytes, uint32_t *index) {
    taken_launch *l = &t->launch;
    for (*index = 0; *index < l->region_count; ++*index)
        if (l->regions[*index].handle == handle && l->regions[*index].start == start)
            return true;
    if (l->region_count == MAX_REGIONS)
        return fail_input(&t->err, "it reaches more than %d allocations", MAX_REGIONS);
    l->regions[l->region_count++] =
        (taken_region){.handle = handle, .start = start, .bytes = bytes};
    return true;
}

bool take_add_pointer(take *t, taken_pointer pointer) {
    if (t->launch.pointer_count == MAX_POINTERS)
        return fail_input(&t->err, "it has more than %d pointers", MAX_POINTERS);
    t->launch.pointers[t->launch.pointer_count++] = pointer;
    return true;
}

/* ---- Addresses ---- */

/* One may point just past the end of its array. */
static bool locate(const take *t, uint64_t address, byte_range *allocation) {
    enum { LOWEST = 1 << 16 };
    return address > LOWEST &&
           (t->memory->locate(address, allocation) || t->memory->locate(address - 1, allocation));
}

static bool follow(take *t, uint32_t holder, uint64_t at, uint64_t address, byte_range allocation) {
    taken_pointer pointer = {.holder = holder, .at = at, .offset = address - allocation.start};
    return take_add_region(t, allocation.start, 0, allocation.end - allocation.start,
                           &pointer.region) &&
           take_add_pointer(t, pointer);
}

bool take_follow_addresses(take *t, const taken_argument *argument) {
    for (uint64_t at = argument->at; at + 8 <= argument->at + argument->bytes; at += 8) {
        uint64_t word;
        byte_range allocation;
        memcpy(&word, t->launch.values + at, sizeof word);
        if (locate(t, word, &allocation) && !follow(t, IN_ARGUMENTS, at, word, allocation))
            return false;
    }
    return true;
}

/* Asking the driver about every word would take far longer than the copy. So a word must lie near
 * a known allocation, and a region in which many such words are no addresses holds plain numbers.
 */
typedef struct address_search {
    uint64_t lowest, span;
    int64_t misses_left;
} address_search;

static address_search begin_search(const taken_launch *l) {
    enum { MOST_MISSES = 1 << 14 };
    const uint64_t reach = 1ULL << 40, least = 1ULL << 32;
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (const taken_region *r = l->regions; r < l->regions + l->region_count; r++) {
        lowest = r->handle < lowest ? r->handle : lowest;
        highest = r->handle > highest ? r->handle : highest;
    }
    lowest = lowest > reach + least ? lowest - reach : least;
    return (address_search){lowest, highest + reach - lowest, MOST_MISSES};
}

static void search_chunk(take *t, address_search *search, uint32_t holder, uint64_t offset,
                         size_t bytes) {
    for (size_t at = 0; at + 8 <= bytes && search->misses_left > 0; at += 8) {
        uint64_t word;
        byte_range allocation;
        memcpy(&word, t->chunk + at, sizeof word);
        if (word - search->lowest > search->span)
            continue;
        if (!locate(t, word, &allocation)) {
            search->misses_left--;
        } else if (!follow(t, holder, offset + at, word, allocation)) {
            t->launch.regions[holder].has_unlisted_pointers = true;
            search->misses_left = 0;
        }
    }
}

/* ---- Contents ---- */

bool take_wait(take *t, bool (*is_done)(void *subject), void *subject) {
    enum { LONGEST_S = 20 };
    for (double end = clock_now() + LONGEST_S; !is_done(subject); usleep(100))
        if (clock_now() > end)
            return fail(&t->err, KERF_LAUNCH_FAILED,
                        "the device did not finish within %d s; it may be waiting for the host",
                        LONGEST_S);
    return true;
}

static size_t chunk_bytes(const taken_region *r, uint64_t offset) {
    size_t unit = r->image.height ? r->bytes / r->image.height : 1;
    size_t most = CHUNK_BYTES / unit * unit;
    return r->bytes - offset < most ? r->bytes - offset : most;
}

static int create_file(take *t, uint32_t index, const char *ending) {
    char name[32];
    snprintf(name, sizeof name, "%u.%s", index, ending);
    int file = files_create(t->folder, name, &t->err);
    if (file < 0 || files_set_length(file, t->launch.regions[index].bytes, &t->err))
        return file;
    close(file);
    return -1;
}

/* A network's file system may report a full disk only now. */
static bool close_file(take *t, int file, bool ok) {
    return (file < 0 || close(file) == 0 || !ok ||
            fail(&t->err, KERF_IO_ERROR, "cannot write its data: %m")) &&
           ok;
}

static bool has_first_value(take *t, uint32_t index, uint64_t offset, size_t bytes) {
    const char *first = t->first_values[index];
    return memcmp(t->chunk, first ? first + offset : memset(t->earlier_chunk, 0, bytes), bytes) ==
           0;
}

static bool save_before(take *t, uint32_t index) {
    taken_region *r = &t->launch.regions[index];
    address_search search = begin_search(&t->launch);
    int file = create_file(t, index, "before");
    bool ok = file >= 0;
    r->is_as_compiled = *r->symbol;
    for (uint64_t offset = 0, bytes; ok && offset < r->bytes; offset += bytes) {
        bytes = chunk_bytes(r, offset);
        ok = t->memory->read(t, r, offset, bytes, t->chunk) &&
             files_write_at(file, offset, t->chunk, bytes, &t->err);
        r->is_as_compiled = ok && r->is_as_compiled && has_first_value(t, index, offset, bytes);
        if (ok && t->memory->locate && !r->image.height)
            search_chunk(t, &search, index, offset, bytes);
    }
    return close_file(t, file, ok);
}

bool take_save_before(take *t) {
    for (uint32_t i = 0; i < t->launch.region_count; i++)
        if (!save_before(t, i))
            return false;
    return true;
}

static void note_change(taken_region *r, byte_range change) {
    enum { SMALL_GAP = 4096 };
    byte_range *last = r->change_count ? &r->changes[r->change_count - 1] : NULL;
    if (last && (change.start - last->end < SMALL_GAP || r->change_count == MAX_CHANGES))
        last->end = change.end;
    else
        r->changes[r->change_count++] = change;
}

static void note_changes(take *t, taken_region *r, uint64_t offset, size_t bytes) {
    enum { STEP = 4096 };
    for (size_t at = 0; at < bytes; at += STEP) {
        size_t start = at, end = at + STEP < bytes ? at + STEP : bytes;
        if (memcmp(t->chunk + start, t->earlier_chunk + start, end - start) == 0)
            continue;
        while (t->chunk[start] == t->earlier_chunk[start])
            start++;
        while (t->chunk[end - 1] == t->earlier_chunk[end - 1])
            end--;
        note_change(r, (byte_range){offset + start, offset + end});
    }
}

static bool read_earlier(take *t, int before, uint64_t offset, size_t bytes) {
    return pread(before, t->earlier_chunk, bytes, (off_t)offset) == (ssize_t)bytes ||
           fail(&t->err, KERF_IO_ERROR, "cannot read its data back: %m");
}

/* The second file is begun at the first change, with all that came before that. */
static bool begin_after(take *t, uint32_t index, int before, uint64_t end, int *after) {
    bool ok = (*after = create_file(t, index, "after")) >= 0;
    for (uint64_t offset = 0, bytes; ok && offset < end; offset += bytes) {
        bytes = chunk_bytes(&t->launch.regions[index], offset);
        ok = read_earlier(t, before, offset, bytes) &&
             files_write_at(*after, offset, t->earlier_chunk, bytes, &t->err);
    }
    return ok;
}

static bool save_after(take *t, uint32_t index) {
    taken_region *r = &t->launch.regions[index];
    char name[32];
    snprintf(name, sizeof name, "%u.before", index);
    int before = files_open(t->folder, name, &t->err), after = -1;
    bool ok = before >= 0;
    for (uint64_t offset = 0, bytes; ok && offset < r->bytes; offset += bytes) {
        bytes = chunk_bytes(r, offset);
        ok = t->memory->read(t, r, offset, bytes, t->chunk) &&
             read_earlier(t, before, offset, bytes);
        if (ok)
            note_changes(t, r, offset, bytes);
        if (ok && r->change_count)
            ok = (after >= 0 || begin_after(t, index, before, offset, &after)) &&
                 files_write_at(after, offset, t->chunk, bytes, &t->err);
    }
    return close_file(t, before, close_file(t, after, ok));
}

bool take_save_after(take *t) {
    for (uint32_t i = 0; i < t->launch.region_count; i++)
        if (!save_after(t, i))
            return false;
    return true;
}

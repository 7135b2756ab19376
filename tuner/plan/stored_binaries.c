#include "tuner/plan/stored_binaries.h"

#include "base/hash.h"
#include "tuner/compile/cache.h"
#include "tuner/compile/transfer.h"

static db_space owner_of(const space *s) {
    return (db_space){.name = s->name, .backend = s->backend, .fingerprint = s->fingerprint.string};
}

static short_text key_for(uint64_t hash, int capability) {
    short_text key;
    snprintf(key.string, sizeof key.string, "%.16s sm_%d", hash_text(hash).string, capability);
    return key;
}

static bool store(db *database, const space *s, const device_info *device, const program *source,
                  kerf_error *err) {
    binary code = {0};
    text bytes = {0};
    bool ok = true;
    if (cache_get(cache_key(device, source), NULL, &code) && code.portable.length) {
        db_space owner = owner_of(s);
        uint64_t hash = program_hash(source);
        short_text key = key_for(hash, model_compute_capability(&device->model));
        binary_write(&code, hash, &bytes);
        ok = (!bytes.failed || fail_memory(err)) &&
             db_put_blob(database, &owner, key.string, bytes.data, bytes.length, err);
    }
    text_free(&bytes);
    binary_free(&code);
    return ok;
}

bool winner_store_binaries(db *database, const device_info *device, const problem *p,
                           const value_index *config, kerf_error *err) {
    recipe r;
    bool ok = recipe_make(p, config, &r, err);
    for (size_t i = 0; ok && i < r.program_count; i++)
        ok = store(database, p->space, device, &r.programs[i], err);
    recipe_free(&r);
    return ok;
}

bool stored_binary_find(db *database, const space *s, const device_model *device,
                        const program *source, binary *out) {
    enum { OLDEST = 50 };
    db_space owner = owner_of(s);
    uint64_t hash = program_hash(source);
    text bytes = {0};
    kerf_error ignored;
    bool found = false, readable = true;
    for (int capability = model_compute_capability(device);
         readable && !found && capability >= OLDEST; capability--) {
        text_clear(&bytes);
        readable = db_get_blob(database, &owner, key_for(hash, capability).string, &bytes, &found,
                               &ignored);
        found = readable && found && binary_read(bytes.data, bytes.length, hash, out);
    }
    text_free(&bytes);
    return found;
}

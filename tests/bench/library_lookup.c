/* Usage: library_lookup FILE, which it overwrites. Times opening plus a first lookup, each in a new
 * process, and later lookups, as the database grows by trials and by problems. Times are made up;
 * the space is the real `gaussian`, and each winner is one of its valid configurations. */
#include "base/clock.h"
#include "base/must.h"
#include "cli/table.h"
#include "db/db.h"
#include "tests/library/require.h"
#include "tuner/plan/recipe.h"
#include "tuner/space/config.h"

#include <math.h>
#include <unistd.h>

enum { SAMPLES = 101, BATCH = 10, SIZES = 5, RADII = 5 };
static const int64_t WIDTHS[SIZES] = {640, 1280, 1920, 3840, 7680};

static kerf_error err;

/* The default wins. */
static void put_trials(db *handle, int64_t owner, problem *p, size_t count) {
    const space *s = p->space;
    arena memory = {0};
    db_trial *trials = must(arena_array(&memory, count, sizeof *trials));
    for (size_t number = 0; number < count; number++) {
        value_index config[MAX_PARAMETERS];
        for (size_t i = 0, rest = number; i < s->parameter_count; i++) {
            config[i] = (value_index)(rest % s->parameters[i].value_count);
            rest /= s->parameters[i].value_count;
        }
        bool last = number + 1 == count;
        require_ok(last && !(problem_finish(p, &err) && recipe_default(p, config, &err)));
        text json = {0};
        config_write_json(s, config, &json);
        trials[number] = (db_trial){.config = must(text_finish(&json, &memory)),
                                    .time_ms = (double)(count - number),
                                    .rank_ms = NAN,
                                    .reach = last ? DB_REACH_ANY_SIZE : DB_REACH_UNTESTED};
    }
    require_ok(!db_put_trials(handle, owner, trials, count, false, &err));
    arena_free(&memory);
}

static void put_problem(db *handle, const space *s, int index, int trials) {
    char name[32];
    snprintf(name, sizeof name, "GPU %d", index / (SIZES * RADII));
    device_model device = model_assumed(BACKEND_CUDA, name);
    device.compute_units = 100;
    problem p;
    problem_init(&p, s, &device);
    p.slots[SLOT_SIZES] = value_int(WIDTHS[index % SIZES]);
    p.slots[SLOT_SIZES + 1] = value_int(WIDTHS[index % SIZES] * 9 / 16);
    p.slots[SLOT_CONSTANTS] = value_int(1 << index / SIZES % RADII);
    text size = {0}, constants = {0};
    problem_write_size(&p, &size);
    problem_write_constants(&p, &constants);
    db_problem row = {.space = s->name,
                      .fingerprint = s->fingerprint.string,
                      .device = device,
                      .constants = constants.data,
                      .size = size.data};
    require_ok(!db_put_problem(handle, &row, &err));
    put_trials(handle, row.id, &p, (size_t)trials);
    text_free(&size);
    text_free(&constants);
}

static void make_database(const char *path, int problems, int trials_each) {
    db *handle = NULL;
    space *s;
    text bundle = {0};
    unlink(path);
    require_ok(!space_open("gaussian", BACKEND_CUDA, KERF_KERNEL_TIME, &s, &err));
    space_write_bundle(s, &bundle);
    db_space row = {.name = s->name, .fingerprint = s->fingerprint.string, .bundle = bundle.data};
    require_ok(!(db_open(path, DB_WRITE, &handle, &err) && db_begin_bulk(handle, &err) &&
                 db_put_space(handle, &row, &err)));
    for (int i = 0; i < problems; i++)
        put_problem(handle, s, i, trials_each);
    require_ok(!db_end(handle, true, &err));
    db_close(handle);
    text_free(&bundle);
    space_close(s);
}

static void look_up(kerf_db *handle, const char *device, int64_t width, kerf_match expected) {
    kerf_request request = {.space = "gaussian", .size = {width, 1080}, .device = device};
    kerf_answer *answer;
    require_ok(kerf_lookup(handle, &request, &answer, &err));
    require(kerf_answer_match(answer) == expected);
    kerf_answer_free(answer);
}

/* The new process prints the microseconds. */
static int print_first_lookup(void) {
    kerf_db *handle;
    double start = clock_now();
    require_ok(kerf_open(NULL, &handle, &err));
    look_up(handle, "GPU 1", 1920, KERF_MATCH_EXACT);
    printf("%f\n", (clock_now() - start) * 1e6);
    kerf_close(handle);
    return 0;
}

static double median(double samples[SAMPLES]) {
    for (int i = 0;; i++) {
        int below = 0, above = 0;
        for (int j = 0; j < SAMPLES; j++) {
            below += samples[j] < samples[i];
            above += samples[j] > samples[i];
        }
        if (below <= SAMPLES / 2 && above <= SAMPLES / 2)
            return samples[i];
    }
}

static double time_first(void) {
    double samples[SAMPLES];
    char line[64];
    snprintf(line, sizeof line, "/proc/%d/exe", (int)getpid());
    for (int i = 0; i < SAMPLES; i++) {
        char printed[64];
        FILE *child = popen(line, "r"); // NOLINT(cert-env33-c)
        require(child && fgets(printed, sizeof printed, child) && pclose(child) == 0);
        samples[i] = strtod(printed, NULL);
    }
    return median(samples);
}

/* Other than exact, no two lookups ask for the same size. */
static double time_later(kerf_db *handle, const char *device, kerf_match match) {
    double samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        double start = clock_now();
        for (int j = 0; j < BATCH; j++)
            look_up(handle, device, match == KERF_MATCH_EXACT ? 1920 : 2000 + i * BATCH + j, match);
        samples[i] = (clock_now() - start) * 1e6 / BATCH;
    }
    return median(samples);
}

int main(int argc, char **argv) {
    static const int shapes[][2] = {{100, 1000}, {100, 10000}, {1000, 1000}};
    if (argc == 1)
        return print_first_lookup();
    setenv("KERF_DB", argv[1], 1);
    table t = {0};
    table_row(
        &t, "trials\tproblems\topen and first, µs\texact, µs\tnearest size, µs\tother device, µs");
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        kerf_db *handle;
        make_database(argv[1], shapes[i][0], shapes[i][1]);
        require_ok(kerf_open(NULL, &handle, &err));
        table_row(&t, "%d\t%d\t%.0f\t%.1f\t%.1f\t%.1f", shapes[i][0] * shapes[i][1], shapes[i][0],
                  time_first(), time_later(handle, "GPU 1", KERF_MATCH_EXACT),
                  time_later(handle, "GPU 1", KERF_MATCH_NEAREST_SIZE),
                  time_later(handle, "GPU X", KERF_MATCH_OTHER_DEVICE));
        kerf_close(handle);
    }
    unlink(argv[1]);
    table_print(&t, "rrrrrr", stdout);
    puts("Targets: 1000 µs for the first lookup and 20 µs for later ones, in every row.");
    return 0;
}

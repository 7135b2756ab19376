/* Reads a checker's log into a verdict. A log is a list of entries: a heading, then indented
 * lines. */
#include "tuner/executor/checkers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct log_entry {
    const char *heading, *details;
} log_entry;

static bool starts_with(const char *string, const char *start) {
    return strncasecmp(string, start, strlen(start)) == 0;
}

static const char *after_mark(const char *line) {
    size_t marks = strspn(line, "=");
    return marks ? line + marks + (line[marks] == ' ') : line;
}

static char *next_line(char *line) {
    char *end = strchrnul(line, '\n');
    return end + (*end == '\n');
}

/* Ends the entry at *rest and its heading with a NUL, and moves on. */
static log_entry take_entry(char **rest) {
    char *heading = *rest, *details = next_line(heading), *end = details;
    while (*end && strchr(" \t\n", *after_mark(end)))
        end = next_line(end);
    if (end > details && end[-1] == '\n')
        end[-1] = '\0';
    heading[strcspn(heading, "\n")] = '\0';
    *rest = end;
    return (log_entry){after_mark(heading), end > details ? details : ""};
}

static check_report report(const checker *c, check_verdict verdict, const char *what,
                           const char *where) {
    check_report r = {.verdict = verdict};
    snprintf(r.message, sizeof r.message, "%s: %s%s", c->name, what, where);
    return r;
}

/* The first line of the details, such as "at blur+0x70 in blur.cu:12", is the place. */
static check_report judge_sanitizer_entry(const checker *c, log_entry entry) {
    const char *place = after_mark(entry.details);
    place += strspn(place, " ");
    char where[200];
    snprintf(where, sizeof where, "%s%.*s", *place ? " " : "", (int)strcspn(place, "[\n"), place);
    if (*where && where[strlen(where) - 1] == ' ')
        where[strlen(where) - 1] = '\0';
    const char *race = strstr(entry.heading, "Race reported");
    if (race) /* it calls a race within one warp a warning */
        return report(c, starts_with(entry.heading, "Error") ? CHECK_FAULT : CHECK_WARNING, race,
                      where);
    static const char *const faults[] = {"Invalid ", "Misaligned ", "Out-of-range ", "Illegal ",
                                         "Stack overflow"};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (starts_with(entry.heading, faults[i]))
            return report(c, CHECK_FAULT, entry.heading, where);
    if (starts_with(entry.heading, "Error: ") || starts_with(entry.heading, "Internal ") ||
        starts_with(entry.heading, "Fatal"))
        return report(c, CHECK_INCONCLUSIVE, entry.heading, "");
    return (check_report){CHECK_CLEAN, ""};
}

/* One side of a race, as in "First entity:  Global(8,0,0) Local(8,0,0) Group(0,0,0)". */
typedef struct work_item {
    long local[3], group[3];
} work_item;

static void read_triple(const char *from, const char *label, long out[3]) {
    char *at = from ? strstr(from, label) : NULL;
    at = at ? strchr(at, '(') : NULL;
    for (int axis = 0; axis < 3; axis++)
        out[axis] = at && *at ? strtol(at + 1, &at, 10) : -1;
}

static work_item read_work_item(const char *details, const char *label) {
    work_item item;
    read_triple(strstr(details, label), "Local(", item.local);
    read_triple(strstr(details, label), "Group(", item.group);
    return item;
}

/* The simulator knows neither warps nor the fences by which work-groups hand results on. */
static bool may_be_ordered(const checker *c, log_entry race) {
    work_item a = read_work_item(race.details, "First"), b = read_work_item(race.details, "Second");
    if (memcmp(a.group, b.group, sizeof a.group) != 0)
        return c->has_atomics &&
               (starts_with(race.heading, "Read-write") || strstr(race.details, "atom"));
    return c->warp_size > 1 && a.local[0] / c->warp_size == b.local[0] / c->warp_size &&
           a.local[1] == b.local[1] && a.local[2] == b.local[2];
}

/* From each "At line 6 (column 12) of s.cl:". */
static void write_places(const char *details, char *out, size_t capacity) {
    static const char mark[] = "At line ";
    size_t used = 0;
    *out = '\0';
    for (const char *at = details; used < capacity && (at = strstr(at, mark)); at++) {
        const char *file = strstr(at, " of ");
        if (file)
            used += (size_t)snprintf(out + used, capacity - used, " %s %.*s%ld",
                                     used ? "and" : "at", (int)strcspn(file + 4, "\n"), file + 4,
                                     strtol(at + strlen(mark), NULL, 10));
    }
}

static check_report judge_oclgrind_entry(const checker *c, log_entry entry) {
    char what[120], where[240];
    const char *address = strstr(entry.heading, " address 0x");
    snprintf(what, sizeof what, "%.*s", (int)(address ? address - entry.heading : 100),
             entry.heading);
    write_places(entry.details, where, sizeof where);
    if (strstr(what, "data race"))
        return report(c, may_be_ordered(c, entry) ? CHECK_WARNING : CHECK_FAULT, what, where);
    /* A value that is read and not used, as by a load that the compiler has moved. */
    if (starts_with(what, "Invalid read") && c->kind == CHECK_RACES)
        return report(c, CHECK_WARNING, what, where);
    if (starts_with(what, "Invalid read") || starts_with(what, "Invalid write"))
        return report(c, CHECK_FAULT, what, where);
    /* Threads that return before a barrier, which GPUs put up with. */
    if (starts_with(what, "Work-group divergence") && c->warp_size > 1)
        return report(c, CHECK_WARNING, what, where);
    if (starts_with(what, "Work-group divergence"))
        return report(c, CHECK_FAULT, what, where);
    if (starts_with(what, "OCLGRIND FATAL ERROR"))
        return report(c, CHECK_INCONCLUSIVE, "it cannot simulate this kernel", where);
    if (*where)
        return report(c, CHECK_WARNING, what, where);
    return (check_report){CHECK_CLEAN, ""};
}

static int gravity(check_verdict verdict) {
    static const int order[] = {
        [CHECK_CLEAN] = 0, [CHECK_WARNING] = 1, [CHECK_INCONCLUSIVE] = 2, [CHECK_FAULT] = 3};
    return order[verdict];
}

check_report checker_judge_log(const checker *c, char *log, bool ran) {
    bool finished = ran && (c->simulates || strstr(log, " SUMMARY: "));
    check_report worst = {CHECK_CLEAN, ""};
    while (*log) {
        log_entry entry = take_entry(&log);
        check_report found;
        if (c->simulates)
            found = judge_oclgrind_entry(c, entry);
        else
            found = judge_sanitizer_entry(c, entry);
        /* What a simulation does after it has gone astray shows nothing. */
        if (c->simulates && found.verdict == CHECK_INCONCLUSIVE)
            return found;
        if (gravity(found.verdict) > gravity(worst.verdict))
            worst = found;
    }
    if (finished || gravity(worst.verdict) >= gravity(CHECK_INCONCLUSIVE))
        return worst;
    return report(c, CHECK_INCONCLUSIVE, "the run did not finish", "");
}

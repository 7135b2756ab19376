/* An absolute tolerance for each element of an output. One figure for the whole buffer will not do:
 * it must be wide where a sum cancels, and a few huge elements must not widen it for the rest.
 * Arithmetic on the host alone; tolerance.c says when it is used. */
#pragma once

#include "tuner/space/element.h"

/* In order of cost. Each is taken in only when a configuration fails without it. */
typedef enum slack_source {
    SLACK_NONE,
    SLACK_NEIGHBOURS, /* the size of the small elements nearby */
    SLACK_SENSITIVITY /* how far the element moves when the inputs do */
} slack_source;

typedef struct slack {
    element_type type; /* of the output's numbers */
    size_t count;
    double precision;      /* 0 if the output gets no slack */
    double least;          /* that any element is allowed, up to `usual_most` */
    double usual_most;     /* `precision` times the output's RMS */
    double sensitive_most; /* the most that sensitivity may give */
    void *values;          /* of slack_type() */
} slack;

static inline element_type slack_type(const slack *s) {
    return s->type == TYPE_F64 ? TYPE_F64 : TYPE_F32;
}

/* Of the finite ones among up to a million elements, evenly spread. It cannot overflow. */
double root_mean_square(element_type type, const void *data, size_t count);
/* Sets `usual_most` and the values. False if memory ran out. */
bool slack_from_neighbours(slack *s, const void *expected);
/* Raises each value to `scale` times the element's range over `count` outputs of the reference.
 * False if memory ran out. */
bool slack_add_spread(slack *s, void *const *outputs, size_t count, double scale);
/* Lets any value pass for elements that those outputs put further from `expected` than
 * `sensitive_most`, as next to a pole or a step; but only if such elements are rare. */
void slack_excuse_unstable(slack *s, const void *expected, void *const *outputs, size_t count);
void slack_free(slack *s);

/* A kernel's template parameters and arguments, and the run of the kernel on them. */
#pragma once

#include "tuner/draft/reading.h"
#include "tuner/draft/trace/machine.h"

/* An argument, or a field of one. */
typedef struct input {
    const char *name;
    const token *place;
    data_type type;
    region *memory;     /* of a pointer or an image */
    symbol *value;      /* of a number */
    const datum *given; /* what the host passes, or NULL */
    size_t count;       /* above 1 for an array in a struct */
    LIST_OF(struct input) fields;
} input;

typedef struct template_argument {
    const char *name;
    symbol *value;        /* of a number, else NULL */
    const char *spelling; /* of anything else */
    const datum *given;
} template_argument;

typedef struct kernel_inputs {
    LIST_OF(template_argument) templates;
    LIST_OF(input) arguments;
    LIST_OF(input *) numbers, pointers; /* all of them, fields too; images are among `pointers` */
    frame outside_body;                 /* in which the template's names are known */
} kernel_inputs;

/* Types come from the host's launch, if m->launch has one; else from defaults; else float. */
kernel_inputs *inputs_bind_templates(machine *m);
/* Gives each argument a symbol or a region, and runs the kernel. */
void inputs_run_kernel(machine *m, kernel_inputs *in);
/* The arguments of an attribute of the kernel, such as __launch_bounds__. */
term_list inputs_attribute(machine *m, kernel_inputs *in, const char *name);

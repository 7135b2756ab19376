/* Sheets as tables or JSON. `cpu` names the processor. */
#pragma once

#include "cli/bench/sheet.h"

void print_sheet(const sheet *s, const char *cpu);
/* A row for each problem, and their weighted total. */
void print_suite(const sheet *sheets, size_t count, const char *cpu);
void print_json(const sheet *sheets, size_t count, bool is_suite, const char *cpu);

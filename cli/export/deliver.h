/* From a command line to a finished file: what `export` and `report` share. */
#pragma once

#include "cli/export/format.h"

/* Selects the results, and has `write` put them in the file named by -o, else on standard output.
 * Nothing appears unless all of it does, and the database itself is never the output. */
bool deliver_results(const args *given, bool all, export_writer *write, kerf_error *err);

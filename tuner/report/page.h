/* The HTML report: page.html with its style, scripts and data written into it. */
#pragma once

#include "tuner/formats/export/job.h"

export_writer report_write_page;

/* The numbers behind one problem's charts. Their size does not grow with the number of trials. */
#pragma once

#include "tuner/report/survey.h"

/* Appends five significant digits, or null. */
void write_figure(text *out, double number);

/* Each appends one JSON value, or null where there is nothing to draw. Where memory runs out, it
 * sets out->failed. */

/* {"seconds", "steps": [[seconds, trial, best ms], ...]} */
void write_progress(text *out, survey *s);
/* {"least", "most", "median", "counts": [...]}, in bins of equal ratio. */
void write_histogram(text *out, survey *s);
/* {"shares": [[parameter, share], ...], "map": GRID of the first two} */
void write_effects(text *out, survey *s);
/* The GRID of STREAMS and BANDS.
 * A GRID is {"axes": [{"name", "labels", "winner"}, ...], "cells": [...]}, with the first axis
 * varying fastest. A cell is its best time, -1 if all its trials failed, or 0 if it has none. */
void write_streams(text *out, survey *s);

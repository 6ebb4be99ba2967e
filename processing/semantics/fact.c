#include "processing/semantics/fact.h"

#include <math.h>
#include <stdlib.h>

/* The limit is far beyond any op, and low enough that no sum or rate overflows. */
#define MAX_COUNT 1e30

double plausible_count(double count)
{
    return count >= 0 && count <= MAX_COUNT ? count : NAN;
}

double fact_to_count(const char *text)
{
    char *end;
    double count = strtod(text, &end);
    return end > text ? plausible_count(count) : NAN;
}

/* The values of options, from their text. Each function returns NULL, or what it expected instead,
 * as words that follow "expected". */
#ifndef KT_CLI_VALUES_H
#define KT_CLI_VALUES_H

#include "keytrim.h"

typedef struct kt_amount {
    double value;
    keytrim_unit unit;
} kt_amount;

/* "2mm", "0.2cm", "0.002m", "0.1%", "0.1pct" or "0". */
const char *kt_read_distance(const char *text, kt_amount *amount);

/* A distance, "0.5deg" or "0.001abs". */
const char *kt_read_curve_bound(const char *text, kt_amount *amount);

/* "0.25" or "25%", from 0 to 1. */
const char *kt_read_share(const char *text, double *share);

const char *kt_read_slope(const char *text, double *slope);

/* "1.5" or "1.5s". Unity's keys may lie before 0. */
const char *kt_read_time(const char *text, double *seconds);

/* "4096", "200k", "1.5M" or "64KiB". */
const char *kt_read_bytes(const char *text, uint64_t *bytes);

/* A whole number from `least` on. */
bool kt_read_count(const char *text, uint32_t least, uint32_t *count);

/* The number that `count` hexadecimal digits spell, or -1. Stops at a terminator. */
long kt_read_hex(const char *text, size_t count);

#endif

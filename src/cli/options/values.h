/* Readers of options' values. Each entry of the table of options names one. */
#ifndef KT_CLI_OPTIONS_VALUES_H
#define KT_CLI_OPTIONS_VALUES_H

#include "base/arena.h"

/* An option's value, and the one or two fields of a kt_command that it goes to. */
typedef struct kt_value {
    kt_arena *arena;
    const char *text;
    const char *form; /* as the help shows it: "D", or "bytes|keys" */
    void *field;
    void *second;
    bool out_of_memory;
} kt_value;

/* Returns NULL, or what it expected instead, as words that follow "expected". */
typedef const char *kt_reader(kt_value *value);

/* These set one field. */
kt_reader kt_read_choice;  /* an enum, whose values `form` lists in order from 0 */
kt_reader kt_read_choices; /* a uint32_t, with a bit for each of those */
kt_reader kt_read_path;    /* a const char *, as are the next two */
kt_reader kt_read_output;
kt_reader kt_read_page;
kt_reader kt_read_threads; /* a uint32_t, as is the next */
kt_reader kt_read_runs;
kt_reader kt_read_bytes; /* a uint64_t: "4096", "200k", "1.5M" or "64KiB" */
kt_reader kt_read_share; /* a double: "0.25" or "25%" */
kt_reader kt_read_slope; /* a double */

/* These set metres and a share of the size: "2mm", "0.2cm", "0.002m", "0.1%" or "0.1pct". */
kt_reader kt_read_distance;
kt_reader kt_read_positive_distance;

/* These add to an array and its count. */
kt_reader kt_read_glob;      /* const char * */
kt_reader kt_read_path_glob; /* const char * */
kt_reader kt_read_joint_rule;
kt_reader kt_read_curve_rule;
kt_reader kt_read_time_rules;

/* A whole number from `least` on. */
bool kt_read_count(const char *text, uint32_t least, uint32_t *count);

#endif

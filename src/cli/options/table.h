/* The table of options, from which come the parser, --help, the options of the npm module and the
 * keys of keytrim.json. */
#ifndef KT_CLI_OPTIONS_TABLE_H
#define KT_CLI_OPTIONS_TABLE_H

#include "cli/options/command.h"

/* ---- The readers of values, of which each entry names one (values.c) */

/* An option's value, and the one or two fields of a kt_command that it goes to. */
typedef struct kt_value {
    const char *text;
    const char *form; /* as the help shows it: "D", or "bytes|keys" */
    void *field;
    void *second;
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

/* ---- The entries */

/* The commands that take an option, and what else holds for it. */
enum {
    KT_FOR_TRIM = 1 << KT_ACTION_TRIM,
    KT_FOR_COMPARE = 1 << KT_ACTION_COMPARE,
    KT_FOR_UNDO = 1 << KT_ACTION_UNDO,
    KT_REPEATS = 1 << 10,
    KT_BOUNDS = 1 << 11,  /* it is a tolerance, which decides the exit status of a comparison */
    KT_ONCE = 1 << 12,    /* a second would silently undo the first, so it is refused */
    KT_SETTING = 1 << 13, /* it says how to trim: the npm module and keytrim.json have it too */
    KT_LOSES = 1 << 14,   /* it may move or remove animation, so --check does without it */
    KT_PRESET = 1 << 15   /* it is about what a player reads, which --for decides unless told */
};

typedef struct kt_option {
    const char *name;  /* NULL for a heading of the help */
    const char *alias; /* or NULL */
    const char *form;  /* of its value; NULL for a switch, which sets a bool */
    unsigned traits;
    kt_reader *read;
    size_t fields[2]; /* offsets in a kt_command */
    const char *help;
} kt_option;

extern const kt_option kt_options[];
extern const size_t kt_option_count;

/* The option whose name or alias is the first `length` bytes of `text`, or NULL. */
const kt_option *kt_option_find(const char *text, size_t length);

/* Gives an option that takes a value one more. `label` is what a message calls the option. The
 * command may then point into `text`. */
bool kt_option_set(const kt_option *option, const char *label, const char *text,
                   kt_command *command, keytrim_error *error);

/* Turns a switch on or off. */
void kt_option_switch(const kt_option *option, bool on, kt_command *command);

/* Whether two options cannot be used together. Each such pair holds in one of its orders. */
bool kt_options_clash(const kt_option *a, const kt_option *b);

#endif

#include "api/match.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool kt_pairing_start(kt_job *job, size_t first_count, size_t second_count, kt_pairing *pairing) {
    uint32_t *partners = kt_alloc(job->arena, first_count + second_count, sizeof *partners);
    if (!partners) {
        return kt_fail_memory(job->error);
    }
    for (size_t i = 0; i < first_count + second_count; i++) {
        partners[i] = KT_NO_MATCH;
    }
    *pairing = (kt_pairing){{partners, partners + first_count}};
    return true;
}

static int compare_keys(const kt_match_item *a, const kt_match_item *b) {
    if (a->traits != b->traits) {
        return a->traits < b->traits ? -1 : 1;
    }
    return strcmp(a->name, b->name);
}

static int compare_candidates(const void *left, const void *right) {
    const kt_match_item *a = left;
    const kt_match_item *b = right;
    const int order = compare_keys(a, b);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static bool is_unique(const kt_match_item *list, size_t count, size_t at) {
    return (at == 0 || compare_keys(&list[at - 1], &list[at]) != 0) &&
           (at + 1 == count || compare_keys(&list[at], &list[at + 1]) != 0);
}

void kt_pair_items(kt_match_item *const lists[2], const size_t counts[2], bool only_unique,
                   const kt_pairing *pairing) {
    if (!counts[0] || !counts[1]) {
        return;
    }
    qsort(lists[0], counts[0], sizeof **lists, compare_candidates);
    qsort(lists[1], counts[1], sizeof **lists, compare_candidates);
    for (size_t a = 0, b = 0; a < counts[0] && b < counts[1];) {
        const int order = compare_keys(&lists[0][a], &lists[1][b]);
        if (order == 0 && (!only_unique || (is_unique(lists[0], counts[0], a) &&
                                            is_unique(lists[1], counts[1], b)))) {
            pairing->partners[0][lists[0][a].index] = lists[1][b].index;
            pairing->partners[1][lists[1][b].index] = lists[0][a].index;
        }
        a += order <= 0;
        b += order >= 0;
    }
}

const char *kt_given_name(const char *name, size_t index) {
    if (name[0] != '#') {
        return name;
    }
    char numbered[24];
    (void)snprintf(numbered, sizeof numbered, "#%zu", index);
    return strcmp(name, numbered) == 0 ? "" : name;
}

#include "report/json_writer.h"

#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"

static void break_line(kt_writer *json) {
    if (json->indented) {
        kt_buffer_format(json->out, "\n%*s", (int)(2 * json->depth), "");
    }
}

void kt_write_key(kt_writer *json, const char *key) {
    if (json->has_items) {
        kt_buffer_text(json->out, ",");
    }
    if (json->depth) {
        break_line(json);
    }
    if (key) {
        kt_buffer_format(json->out, "\"%s\":%s", key, json->indented ? " " : "");
    }
    json->has_items = true;
}

void kt_write_open(kt_writer *json, const char *key, char bracket) {
    kt_write_key(json, key);
    kt_buffer_append(json->out, &bracket, 1);
    json->depth++;
    json->has_items = false;
}

void kt_write_close(kt_writer *json, char bracket) {
    json->depth--;
    if (json->has_items) {
        break_line(json);
    }
    kt_buffer_append(json->out, &bracket, 1);
    json->has_items = true;
}

void kt_write_null(kt_writer *json, const char *key) {
    kt_write_key(json, key);
    kt_buffer_text(json->out, "null");
}

void kt_write_bool(kt_writer *json, const char *key, bool value) {
    kt_write_key(json, key);
    kt_buffer_text(json->out, value ? "true" : "false");
}

void kt_write_count(kt_writer *json, const char *key, uint64_t count) {
    kt_write_key(json, key);
    kt_buffer_format(json->out, "%" PRIu64, count);
}

void kt_write_number(kt_writer *json, const char *key, double number) {
    char text[KT_NUMBER_SIZE];
    kt_write_key(json, key);
    kt_buffer_text(json->out, isfinite(number) ? kt_format_double(text, number, 9) : "null");
}

void kt_write_string(kt_writer *json, const char *key, const char *text) {
    if (!text) {
        kt_write_null(json, key);
        return;
    }
    char printable[1024];
    if (json->for_display) {
        kt_text_printable(printable, sizeof printable, text);
        text = printable;
    }
    kt_write_key(json, key);
    kt_buffer_json_string(json->out, text);
}

bool kt_write_keep(kt_writer *json, kt_mark mark, size_t limit) {
    if (json->out->size <= limit) {
        return true;
    }
    *json = mark.writer;
    json->out->size = mark.size;
    json->out->data[mark.size] = '\0';
    return false;
}

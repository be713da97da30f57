/* usage: parse_yaml FILE
 * Has libyaml parse a file into events, and does nothing with them: the least that reading a Unity
 * clip through a YAML library could cost. */
#include <stdbool.h>
#include <stdio.h>

#include <yaml.h>

static bool parse(yaml_parser_t *parser) {
    for (bool ended = false; !ended;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event)) {
            fprintf(stderr, "line %zu: %s\n", parser->problem_mark.line + 1, parser->problem);
            return false;
        }
        ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    return true;
}

int main(int count, char **arguments) {
    FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
    if (!file) {
        fputs("usage: parse_yaml FILE\n", stderr);
        return 2;
    }
    yaml_parser_t parser;
    bool parsed = yaml_parser_initialize(&parser);
    if (parsed) {
        yaml_parser_set_input_file(&parser, file);
        parsed = parse(&parser);
        yaml_parser_delete(&parser);
    }
    fclose(file);
    return parsed ? 0 : 1;
}

/* The null executor: answers `true` to every test, so that a run's time is the driver's own.
 *
 * null [compact|spaces|fields|text|buffers] chooses how replies look, or holds them back until the input ends.
 * It relies on `label` being a request's first field, and on labels without escapes.
 */
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char input[1 << 20], output[1 << 24];

int main(int count, char **arguments) {
    const char *style = count > 1 ? arguments[1] : "compact";
    const char *before = "{\"label\":\"", *after = "\",\"result\":true}\n";
    if (!strcmp(style, "spaces")) before = "{\"label\": \"", after = "\", \"result\": true}\n";
    if (!strcmp(style, "fields")) after = "\",\"result\":true,\"locale\":\"en\",\"took\":3}\n";
    if (!strcmp(style, "text")) after = "\",\"result\":\"true\"}\n";
    int flushes = strcmp(style, "buffers");
    setvbuf(stdout, output, _IOFBF, sizeof output);

    size_t held = 0;
    for (ssize_t got; (got = read(0, input + held, sizeof input - held)) > 0;) {
        char *line = input, *end = input + held + got;
        for (char *newline; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
            if (!strncmp(line, "#EXIT", 5)) return 0;
            if (line[0] == '#') {
                puts("{\"platform\":\"null\"}");
                continue;
            }
            char *label = line + strlen("{\"label\":\"");
            fputs_unlocked(before, stdout);
            fwrite_unlocked(label, 1, (char *)memchr(label, '"', newline - label) - label, stdout);
            fputs_unlocked(after, stdout);
        }
        held = end - line;
        memmove(input, line, held);
        if (flushes) fflush(stdout);
    }
    return 0;
}

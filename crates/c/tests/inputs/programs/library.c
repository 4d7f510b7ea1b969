/* Each function has another kind of effect for a test to assert. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum colour { RED, AMBER = 5 };
struct point { short x; unsigned is_set : 1; float weight; };
struct tag { char *name; struct tag *next; };

static int run_tests, check_int;

enum colour light(int phase) { return phase == 3 ? AMBER : RED; }

double diagonal(unsigned char side) { return sqrt(2.0 * side + 0.25); }

struct point origin(void) { return (struct point){-12, 1, 0.1f}; }

void halve(unsigned value, unsigned *half) { *half = value / 2 + 21; }

void greet(char *buffer, size_t size) {
    if (size >= 8) strcpy(buffer, "hi \"*/");
}

const char *after_colon(const char *text) { return text[0] == ':' ? text + 1 : NULL; }

void count(void) { run_tests += 41 + check_int; }

void announce(void) { puts("ready"); }

void report(FILE *file) { fputs("done", file); }

void give_up(void) { exit(33); }

unsigned long whereabouts(void) { return (unsigned long)&run_tests % 1000003; }

void tag_free(struct tag *tag) {
    if (tag) free(tag->name);
    free(tag);
}

struct tag *tag_new(void) {
    struct tag *tag = calloc(1, sizeof *tag);
    if (!tag) return NULL;
    tag->name = strdup("fresh");
    return tag;
}

int share(unsigned char heads) {
    return 90 / heads; /* BUG division-by-zero */
}

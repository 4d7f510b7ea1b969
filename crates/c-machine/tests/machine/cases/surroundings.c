/* Functions whose inputs all come from their surroundings. Those that end in a number can return each up to it. */
#include <limits.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* Unlike a conditional between constants, this is a branch. */
static int pick(int condition, int then, int otherwise) { if (condition) return then; return otherwise; }
static int limits(long value, long least, long most) { return pick(value == least, 1, pick(value == most, 2, 0)); }

long line_2(void) { char line[14]; return fgets(line, sizeof line, stdin) ? limits(atoi(line), INT_MIN, INT_MAX) : 0; }
long short_2(void) { short value = 0; scanf("%hd", &value); return limits(value, SHRT_MIN, SHRT_MAX); }
long unsigned_2(void) { unsigned value = 1; scanf("%u", &value); return limits(value, 0, UINT_MAX); }
long long_2(void) { long value = 0; scanf("%ld", &value); return limits(value, LONG_MIN, LONG_MAX); }
long character_2(void) { signed char value = 0; scanf("%c", &value); return limits(value, SCHAR_MIN, SCHAR_MAX); }
long float_1(void) { float value = 0; scanf("%f", &value); return pick(value > 2.5f && value < 3, 1, 0); }
long failures_3(void) { int first, second; return scanf("%d%d", &first, &second) + 1; }
long word_1(void) { char word[9]; return pick(scanf("%8s", word) == 1 && !strcmp(word, "stop"), 1, 0); }
long unfinished_line_2(void) { char line[9]; return !fgets(line, sizeof line, stdin) ? 0 : pick(feof(stdin), 1, 2); }

long received_2(void) {
    char text[14];
    long count = recv(socket(AF_INET, SOCK_STREAM, 0), text, sizeof text - 1, 0);
    if (count <= 0) return 0;
    text[count] = 0;
    return limits(atoi(text), INT_MIN, INT_MAX);
}

long variable_2(void) { char *value = getenv("MODE"); return !value ? 0 : pick(strcmp(value, "on"), 1, 2); }
long file_2(void) { FILE *file = fopen("input", "r"); return !file ? 0 : pick(getc(file) == 'x', 1, 2); }

long three_lines(void) {
    char line[14];
    long count = 0;
    for (int index = 0; index < 3; index++) count += fgets(line, sizeof line, stdin) != NULL;
    return count;
}

long prints(void) {
    int number = rand();
    printf("%d %5.1f %c %s\n", number, number / 2.0, number, "text");
    fprintf(stderr, "%x", number);
    putchar(number);
    return 0;
}

long clocks(void) {
    struct timeval precise;
    time_t first = time(NULL);
    gettimeofday(&precise, NULL);
    return precise.tv_sec - first;
}

long serves(void) {
    struct sockaddr_in address = {0};
    char text[4];
    int server = socket(AF_INET, SOCK_STREAM, 0), peer;
    if (bind(server, (struct sockaddr *)&address, sizeof address) || (peer = accept(server, NULL, NULL)) < 0) return -1;
    while (read(peer, text, sizeof text) > 0) write(peer, "ok", 2);
    return close(peer);
}

long asks_twice(void) { return getenv("A") == getenv("A") && !getenv("B"); }
long writes(void) { return fputs("text", fopen("log", "a")); }

long copies(FILE *from, FILE *to) {
    char line[9];
    while (fgets(line, sizeof line, from)) fputs(line, to);
    return fclose(from);
}

extern void klee_make_symbolic(void *, size_t, const char *), klee_assume(unsigned long);
extern int klee_range(int, int, const char *);
extern unsigned char __VERIFIER_nondet_uchar(void);
extern double __VERIFIER_nondet_double(void);
void reach_error(void) {}
int sensor(void) { return 0; }

long marks(void) {
    struct { int number; char letters[3]; } own;
    klee_make_symbolic(&own.number, sizeof own.number, "number");
    klee_make_symbolic(own.letters, sizeof own.letters, "letters");
    klee_assume(own.number > 0);
    return own.letters[2] + klee_range(10, 20, "range") + sensor();
}

long verifies(void) {
    if (__VERIFIER_nondet_uchar() != 200) abort();
    if (__VERIFIER_nondet_double() > 1) reach_error();
    return 0;
}

/* A case is a function of two strings, a buffer, two integers and two floats, with one result.
 * One with "risky" in its name may end with a finding, and one with "lossy" may fix the value of an input. */
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define PARAMETERS char *a, char *b, unsigned char *p, size_t n, long x, long y, double u, double v
#define CASE(name) long case_##name(PARAMETERS)
#define REAL(name) double real_##name(PARAMETERS)

static long mix(unsigned long first, unsigned long second) { return first * 1021 + second; }

static long digest(const void *start, size_t size) {
    long sum = 0;
    for (size_t index = 0; index < size; index++) sum = mix(sum, ((const unsigned char *)start)[index]);
    return sum;
}

static long place(const void *found, const void *start) { return found ? (char *)found - (char *)start : -1; }

static int sign(int number) { return (number > 0) - (number < 0); }

/* Widens a string that fits, without a path for each length. */
static wchar_t *widen(wchar_t wide[static 24], const char *text) {
    unsigned char padded[24];
    strncpy((char *)padded, text, 23);
    for (int index = 0; index < 23; index++) wide[index] = padded[index];
    wide[23] = 0;
    return wide;
}
#define WIDE(text) widen((wchar_t[24]){0}, text)

/* A search must reach each result from 0 up to the one in the name. One with "text" there has no longest input. */
#include "case.h"
#include <stdio.h>

#define LINE(size) char line[size + 1]; if (n != size) return 0; memcpy(line, p, size); line[size] = 0
#define GOAL(result, condition) if (condition) return result

CASE(atoi_bounds_4) { LINE(13); int value = atoi(line); GOAL(1, value < 0); GOAL(2, value >= 10); GOAL(3, value == 7); return 4; }
CASE(atoi_limits_5) {
    LINE(13);
    int value = atoi(line);
    GOAL(1, value == INT_MAX); GOAL(2, value == INT_MIN); GOAL(3, value * 3l + 1 == 1234567); GOAL(4, value > INT_MAX / 2);
    return 5;
}
CASE(atoi_text_3) { int value = atoi(a); GOAL(1, value == 8080); GOAL(2, value > 65535); GOAL(3, value == -12); return 0; }
CASE(strtoul_limits_4) {
    LINE(25);
    unsigned long value = strtoul(line, NULL, 0);
    GOAL(1, value == ULONG_MAX); GOAL(2, value == ULONG_MAX - 1); GOAL(3, value == 1000000007);
    return 4;
}
CASE(strtoll_limits_6) {
    LINE(25);
    long long value = strtoll(line, NULL, 10);
    GOAL(1, errno); GOAL(2, value == LLONG_MAX); GOAL(3, value == LLONG_MIN); GOAL(4, value > LLONG_MAX / 2); GOAL(5, value == -31337);
    return 6;
}
CASE(end_text_3) { char *end; long value = strtol(a, &end, 16); GOAL(1, end == a); GOAL(2, *end); GOAL(3, value == 0xbeef); return 0; }
CASE(strtod_4) {
    LINE(7);
    char *end;
    double value = strtod(line, &end);
    GOAL(1, end == line); GOAL(2, value > 2.25 && value < 2.5); GOAL(3, value == -1234);
    return 4;
}
CASE(strings_text_4) {
    GOAL(1, !strcmp(a, "begin")); GOAL(2, !strncasecmp(a, "END", 3)); GOAL(3, strstr(a, "::")); GOAL(4, strcmp(a, "zz") > 0);
    return 0;
}
CASE(fgets_text_4) {
    char line[14];
    FILE *stream = fmemopen(p, n, "r");
    int value = fgets(line, sizeof line, stream) ? atoi(line) : 0;
    fclose(stream);
    GOAL(1, value < 0); GOAL(2, value == 9); GOAL(3, value == INT_MAX); GOAL(4, value == 1234567);
    return 0;
}

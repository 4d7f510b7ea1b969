/* printf into buffers. x and y are any numbers. */
#include "case.h"
#include <stdarg.h>
#include <stdio.h>

#define INTO(name, ...) \
    CASE(name) { char room[72] = {0}; int count = sprintf(room, __VA_ARGS__); return mix(digest(room, 72), count); }
INTO(decimal, "<%d>", (int)x)
INTO(two, "%u,%hhd%%", (unsigned)x, (int)y)
INTO(longs, "%+ld", x)
INTO(sizes, "% hd|%-6hhu|", (int)x, (int)y)
INTO(padded, "%08d", (int)x)
INTO(precise, "%8.3d%.0hhu", (short)x, (int)y)
INTO(long_precision, "%.12d", (int)x)
INTO(hexadecimal, "%#06hx %hhX", (int)x, (int)y)
INTO(octal, "%zo", (size_t)x)
INTO(lossy_marked_octal, "%#o", (unsigned)x)
INTO(strings, "%s:%5s:%-4.2s.", a, b, a)
INTO(limited_string, "%.*s|", (int)(y % 5), a)
INTO(characters, "%c%3c", (int)x, (int)y)
INTO(positional, "%2$s %1$hhd %2$.1s", (int)x, b)
INTO(lossy_stars, "%*d|%.*d", (int)(y % 9), 12, (int)(y % 5), 3)
INTO(lossy_floats, "%g %.2e %+8.1f %a %Lg", u, u, v, v, (long double)v)
INTO(lossy_format, y & 1 ? b : "%%")
INTO(wide_string, "%ls", WIDE(b))
INTO(null_pointer, "%p %8p%s", NULL, NULL, b)

CASE(error_text) { char room[40] = {0}; errno = x & 1 ? ENOENT : 0; sprintf(room, x & 1 ? "%m" : "%3m"); return digest(room, 40); }
CASE(counted) { char room[40]; int count; short other; sprintf(room, "%s%n %hhd%hn", a, &count, (int)x, &other); return mix(count, other); }
CASE(risky_overflow) { char room[4]; return sprintf(room, "%d", (int)x); }
CASE(measured) { return snprintf(NULL, 0, "%s %ld", a, x); }
CASE(cut) { char room[8] = "#######"; int count = snprintf(room, y & 7, "%s-%s", b, a); return mix(digest(room, 8), count); }

CASE(wide) {
    wchar_t room[12] = {0};
    int count = swprintf(room, 12, L"%ls %s%hhd", WIDE(b), "é" + 2 * (y != 7), (int)x);
    return count < 0 ? count : digest(room, sizeof room);
}
CASE(wide_cut) { wchar_t room[4]; return swprintf(room, 4, L"%d", (int)x); }

CASE(allocated) {
    char *text;
    int count = asprintf(&text, "%s=%hhu", b, (int)x);
    long sum = mix(text[count], text[count - 1]);
    free(text);
    return mix(sum, count);
}

static int forward(char *room, const char *format, ...) {
    va_list list;
    va_start(list, format);
    int count = vsnprintf(room, 24, format, list);
    va_end(list);
    return count;
}
CASE(listed) { char room[24] = {0}; int count = forward(room, "%s %.1f %hhd", b, 1.25, (int)x); return mix(digest(room, 24), count); }

/* sscanf on the text a. */
#include "case.h"
#include <stdio.h>

#define TWO(name, type, format) \
    CASE(name) { type first = 7, second = 7; int end = -1, count = sscanf(a, format "%n", &first, &second, &end); \
                 return mix(mix(mix(first, second), end), count); }
TWO(decimals, int, "%d%d")
TWO(separated, long, "%ld ,%ld")
TWO(narrow, signed char, "%2hhd%1hhu")
TWO(hexadecimal, unsigned, "%x %3x")
TWO(prefixed, long, "%li%lo")
TWO(characters, char, "%c %c")
TWO(after_literal, short, "1%*c%hd%%%hd")

#define TEXTS(name, format) \
    CASE(name) { char first[32] = "#", second[32] = "#"; int count = sscanf(a, format, first, second); \
                 return mix(mix(digest(first, 10), digest(second, 10)), count); }
TEXTS(words, "%s%2s")
TEXTS(classes, "%[]0-9+-]%3[^,x]")
TEXTS(several_characters, "%3c%*[ ]%2c")

CASE(lossy_float_end) { double value; char next = 0; int count = sscanf(a, "%lf%c", &value, &next); return mix(next, count); }
REAL(lossy_float) { float value = 7; sscanf(a, "%f", &value); return value; }
REAL(lossy_short_float) { double value = 7; sscanf(a, "%3lf", &value); return value; }
CASE(positional) { int first = 7, second = 7; sscanf(a, "%2$d %1$d", &first, &second); return mix(first, second); }
CASE(risky_word) { char room[3]; return sscanf(a, "%s", room); }
CASE(allocated) { char *word = NULL; sscanf(a, "%ms", &word); long first = word ? *word : 0; free(word); return first; }
CASE(wide) { int value = 7; wchar_t word[24] = {0}; int count = swscanf(WIDE(a), L"%2x%ls", &value, word); return mix(mix(value, word[1]), count); }

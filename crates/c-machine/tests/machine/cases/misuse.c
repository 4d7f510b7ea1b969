/* Each name starts with how the case ends. a is "abc", p is "abcd" without a zero, and x is 4. */
#include "case.h"
#include <ctype.h>

extern size_t strlcpy(char *, const char *, size_t), strlcat(char *, const char *, size_t);

static char *freed(void) { char *block = strdup("12"); free(block); return block; }
static int compare(const void *first, const void *second) { return *(int *)first - *(int *)second; }
static long expect(int holds) { return holds ? 0 : *(volatile char *)0; }

#define ROOM (char[16]){0}
#define READS(name, call) \
    CASE(null_dereference_##name) { char *s = NULL; return (long)(call); } \
    CASE(use_after_free_##name) { char *s = freed(); return (long)(call); } \
    CASE(out_of_bounds_##name) { char s[2] = "12"; return (long)(call); } \
    CASE(uninitialized_##name) { char s[8]; s[0] = '1'; return (long)(call); }
READS(strlen, strlen(s)) READS(strcpy, strcpy(ROOM, s)) READS(strncpy, strncpy(ROOM, s, x)) READS(strcat, strcat(ROOM, s))
READS(strcat_to, strcat(s, a)) READS(strdup, strdup(s)) READS(strcmp, strcmp(s, "123")) READS(strncasecmp, strncasecmp("123", s, x))
READS(memcmp, memcmp(s, "1234", x)) READS(strchr, strchr(s, 'x')) READS(strrchr, strrchr(s, '1')) READS(memchr, memchr(s, 'x', x))
READS(strstr, strstr(s, a)) READS(needle, strstr(a, s)) READS(strspn, strspn(s, "12")) READS(set, strpbrk(a, s))
READS(strtok_r, strtok_r(s, ",", &(char *){s})) READS(atoi, atoi(s)) READS(strtod, strtod(s, NULL)) READS(mbstowcs, mbstowcs(NULL, s, 0))

CASE(out_of_bounds_no_room_for_zero) { char room[3]; return !strcpy(room, a); }
CASE(out_of_bounds_padding) { char room[3]; return !strncpy(room, "", x); }
CASE(out_of_bounds_next_field) { struct { char name[3], rest[9]; } own; return !strcpy(own.name, a); }
CASE(out_of_bounds_strncat) { char room[4] = "a"; return !strncat(room, a, 3); }
CASE(out_of_bounds_wide_count) { wchar_t room[4]; return !wmemcpy(room, L"abc", (1ul << 62) + x); }
CASE(out_of_bounds_narrow_as_wide) { return wcslen((wchar_t *)p); }
CASE(out_of_bounds_memcmp_after_difference) { return memcmp(p, "x-----", x + 1); }
CASE(out_of_bounds_qsort) { int items[3] = {0}; qsort(items, x, sizeof *items, compare); return 0; }
CASE(uninitialized_qsort) { int items[4]; qsort(items, x, sizeof *items, compare); return 0; }
CASE(uninitialized_rest) { char *rest; return !strtok_r(NULL, ",", &rest); }
CASE(null_dereference_strtok) { return !strtok(NULL, ","); }
CASE(crash_literal) { return !strtok("a,b", ","); }
CASE(leak_strdup) { return !strdup(a); }
CASE(leak_after_qsort) { char *all[2] = {strdup("b"), strdup("a")}; qsort(all, 2, 8, (void *)compare); all[0] = all[1] = NULL; return 0; }
CASE(overflow_abs) { return abs(INT_MIN + 4 - (int)x); }
CASE(overflow_div) { return div(INT_MIN, 3 - x).quot; }
CASE(division_by_zero_ldiv) { return ldiv(1, x - 4).rem; }
CASE(blocked_no_character) { return isalpha(x * 100); }

CASE(fine_strncmp_short) { return strncmp(a, "abd", 100); }
CASE(fine_strcmp_differs) { return strcmp((char *)p, "abx"); }
CASE(fine_memchr_early) { return !memchr(p, 'b', 100); }
CASE(fine_strstr_early) { return !strstr((char *)p, "cd"); }
CASE(fine_strncpy_unterminated) { return !strncpy(ROOM, (char *)p, x); }
CASE(fine_atoi_stops) { return atoi((char *)p); }
CASE(fine_padding) { struct { char tag; int value; } first, second; first.tag = 1; second.tag = x; return memcmp(&first, &second, 8); }
CASE(fine_nothing) { return memcmp(NULL, NULL, x - 4) + strncmp(NULL, NULL, x - 4); }
CASE(fine_strlcpy) { char room[3]; return expect(strlcpy(room, a, x - 1) == 3 && !strcmp(room, "ab") && strlcpy(NULL, a, x - 4) == 3); }
CASE(fine_strlcat) { char room[4] = "x"; return expect(strlcat(room, a, x) == 4 && !strcmp(room, "xab") && strlcat(room, a, 2) == 5); }
CASE(fine_strlcpy_wrapped_size) { char room[4]; return expect(strlcpy(room, a, x - 5) == 3 && !strcmp(room, a)); }
CASE(fine_difference) { return expect(strcmp(a, "abf") == -3 && memcmp(p, "aB", 2) == 32); }
CASE(fine_no_ascii) { wchar_t room[4]; a[1] += 128; return expect(mbstowcs(room, a, 4) == -1 && errno == EILSEQ); }

/* x is from 0 to 9, and y is a character or zero. */
#include "case.h"
#include <strings.h>

#define ROOM(name, size) char name[size]; memset(name, '#', size)
#define WIDE_ROOM(name, size) wchar_t name[size]; wmemset(name, L'#', size)
#define WITH(result, room) ({ long first = result; mix(first, digest(room, sizeof room)); })

CASE(strlen) { return mix(strlen(a), strnlen(b, x)); }
CASE(risky_strlen) { return strlen((char *)p); }
CASE(risky_strnlen) { return strnlen((char *)p, x); }
CASE(risky_strlen_within) { return strlen(a + x); }
CASE(wcslen) { return mix(wcslen(WIDE(a)), wcsnlen(WIDE(b), x)); }
CASE(risky_strcpy) { ROOM(room, 6); return WITH(place(strcpy(room, a), room), room); }
CASE(stpcpy) { ROOM(room, 24); return WITH(place(stpcpy(room + 1, a), room), room); }
CASE(risky_strncpy) { ROOM(room, 7); return WITH(place(stpncpy(room, a, x), room), room); }
CASE(risky_wcscpy) { WIDE_ROOM(room, 6); return WITH(place(wcpcpy(room, WIDE(a)), room), room); }
CASE(risky_wcsncpy) { WIDE_ROOM(room, 7); return WITH(place(wcsncpy(room, WIDE(a), x), room), room); }
CASE(risky_strcat) { ROOM(room, 9); strcpy(room, a); return WITH(place(strcat(room, b), room), room); }
CASE(strncat) { ROOM(room, 32); strcpy(room, a); return WITH(place(strncat(room, b, x), room), room); }
CASE(risky_wcscat) { WIDE_ROOM(room, 8); wcscpy(room, L"ab"); wcscat(room, WIDE(a)); return WITH(!wcsncat(room, WIDE(b), x), room); }
CASE(risky_unwritten) { char room[24]; strcpy(room, a); return room[x]; }
CASE(strxfrm) { ROOM(room, 24); return WITH(strxfrm(room, a, 24), room); }
CASE(strdup) { char *copy = strdup(a); long sum = digest(copy, strlen(a) + 1); free(copy); return sum; }
CASE(risky_strndup) { char *copy = strndup(a, x); long last = copy[2]; free(copy); return last; }
CASE(wcsdup) { wchar_t *copy = wcsdup(WIDE(a)); long sum = mix(wcslen(copy), copy[0]); free(copy); return sum; }

CASE(strcmp) { return sign(strcmp(a, b)); }
CASE(strcmp_literal) { return mix(sign(strcmp(a, "ab")), strcoll("a", b) == 0); }
CASE(strncmp) { return sign(strncmp(a, b, x)); }
CASE(risky_strncmp) { return sign(strncmp((char *)p, a, x)); }
CASE(strcasecmp) { return mix(strcasecmp(a, b), strncasecmp(a, "Ab", x)); }
CASE(risky_memcmp) { return mix(sign(memcmp(p, a, x)), !bcmp(a, "a", 1)); }
CASE(wcscmp) { return mix(sign(wcscmp(WIDE(a), WIDE(b))), sign(wcsncmp(WIDE(a), L"ab", x))); }
CASE(wcscasecmp) { return mix(sign(wcscasecmp(WIDE(a), WIDE(b))), sign(wcsncasecmp(WIDE(a), L"Ab", x))); }
CASE(wmemcmp) { wchar_t own[2] = {'a', y - 'a'}; return sign(wmemcmp(own, WIDE(a), 2)); }

CASE(strchr) { return mix(place(strchr(a, y), a), place(strchr(b, ','), b)); }
CASE(strchr_literal) { const char *set = "a, "; return place(strchr(set, y), set); }
CASE(strrchr) { return mix(place(strrchr(a, y), a), place(strrchr(b, 'a'), b)); }
CASE(strchrnul) { return mix(place(strchrnul(a, y), a), place(rawmemchr(b, 0), b)); }
CASE(memchr) { return mix(place(memchr(p, y, n), p), place(memrchr(p, y + 256, n), p)); }
CASE(risky_memchr) { return place(memchr(p, 'a', x), p); }
CASE(wcschr) { wchar_t *w = WIDE(a); return mix(mix(place(wcschr(w, y), w), place(wcsrchr(w, y), w)), place(wmemchr(w, y, x), w)); }
CASE(strspn) { return mix(mix(strspn(a, b), strcspn(a, b)), mix(strspn(a, "ab"), strcspn(a, ", "))); }
CASE(strpbrk) { return mix(place(strpbrk(a, b), a), place(strpbrk(b, ", "), b)); }
CASE(wcsspn) { wchar_t *w = WIDE(a); return mix(mix(wcsspn(w, L"ab"), wcscspn(w, L", ")), place(wcspbrk(w, L"b"), w)); }
CASE(strstr) { return mix(place(strstr(a, b), a), place(strstr(a, "ab"), a)); }
CASE(strcasestr) { return mix(place(strcasestr(a, b), a), place(strcasestr(a, "aA"), a)); }
CASE(memmem) { return mix(place(memmem(p, n, b, strlen(b)), p), place(memmem(p, n, "a", 2), p)); }
CASE(wcsstr) { wchar_t *w = WIDE(a); return place(wcsstr(w, L"ab"), w); }

CASE(strtok) {
    long sum = 0;
    for (char *token = strtok(a, ", "); token; token = strtok(NULL, ",")) sum = mix(mix(sum, token - a), strlen(token));
    return sum;
}
CASE(strtok_r) { char *rest, *first = strtok_r(a, b, &rest); return mix(mix(place(first, a), place(rest, a)), a[0]); }
CASE(strsep) {
    long sum = 0;
    for (char *rest = a, *field; (field = strsep(&rest, ", "));) sum = mix(mix(sum, field - a), strlen(field));
    return sum;
}
CASE(wcstok) {
    wchar_t *w = WIDE(a), *rest, *first = wcstok(w, L", ", &rest), *second = wcstok(NULL, L",", &rest);
    return mix(mix(place(first, w), place(second, w)), place(rest, w));
}

CASE(risky_mempcpy) { ROOM(room, 6); return WITH(place(mempcpy(room, p, x), room), room); }
CASE(memccpy) { ROOM(room, 24); return WITH(place(memccpy(room, p, y, n), room), room); }
CASE(bcopy) { ROOM(room, 24); bcopy(p, room, n); bzero(room + 1, x); explicit_bzero(room + 20, 1); return WITH(0, room); }
CASE(risky_wmemmove) { WIDE_ROOM(room, 6); wmemcpy(room, WIDE(a), 3); wmemmove(room + 1, room, x); return WITH(0, room); }
CASE(risky_wmemset) { WIDE_ROOM(room, 6); return WITH(place(wmemset(room, y, x), room), room); }
CASE(fortified) { ROOM(room, 24); extern char *__strcpy_chk(char *, const char *, size_t); return WITH(!__strcpy_chk(room, a, 24), room); }
CASE(strerror) { const char *message = strerror((x & 15) * 9); return digest(message, strlen(message)); }

CASE(mbstowcs) { WIDE_ROOM(room, 10); return WITH(mix(mbstowcs(room, a, x), mbstowcs(NULL, a, 0)), room); }
CASE(wcstombs) { ROOM(room, 10); return WITH(wcstombs(room, WIDE(a), x), room); }
CASE(mbtowc) { wchar_t own = 7; long count = mbtowc(&own, a, x + 1); return mix(mix(count, own), mblen(a, 1)); }
CASE(wctomb) { char own[8] = "#"; long count = wctomb(own, x * 40 + 256 * (x > 3)); return mix(mix(count, own[0]), errno); }
CASE(mbsrtowcs) { WIDE_ROOM(room, 10); const char *rest = a; long count = mbsrtowcs(room, &rest, x, NULL); return WITH(mix(count, place(rest, a)), room); }
CASE(wcsrtombs) { ROOM(room, 10); const wchar_t *w = WIDE(a), *rest = w; long count = wcsrtombs(room, &rest, x, NULL); return WITH(mix(count, place(rest, w)), room); }

/* a and p are numerals, or nearly, and x is a base. */
#include "case.h"
#include <inttypes.h>

#define ENDING(call) ({ long value = call; mix(mix(value, place(end, start)), errno); })
#define INTEGER(name, call) CASE(name) { char *start = a, *end = a; return ENDING(call); }

CASE(atoi) { long value = atoi(a); return mix(value, errno); }
CASE(atol) { return mix(atol(a), atoll(a)); }
CASE(risky_atoi) { return atoi((char *)p); }
INTEGER(strtol, strtol(a, &end, 10))
INTEGER(strtoul, strtoul(a, &end, 10))
INTEGER(strtoll, strtoll(a, &end, 0))
INTEGER(strtoull, strtoull(a, &end, 16))
INTEGER(strtoimax, strtoimax(a, &end, x))
INTEGER(strtoumax, strtoumax(a, NULL, 36))
CASE(wcstol) { wchar_t *start = WIDE(a), *end; return ENDING(wcstol(start, &end, 0)); }

REAL(lossy_atof) { return atof(a); }
REAL(lossy_strtof) { return strtof(a, NULL); }
REAL(lossy_strtold) { return strtold(a, NULL) < 1; }
REAL(lossy_wcstod) { return wcstod(WIDE(a), NULL); }
CASE(lossy_strtod) { char *start = a, *end; return ENDING((strtod(a, &end), 0)); }
REAL(plain_decimal) { return strpbrk(a, "eExXiInN") ? 0 : strtod(a, NULL); }

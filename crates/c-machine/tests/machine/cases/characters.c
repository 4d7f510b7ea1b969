/* x is from -128 to 255. */
#include "case.h"
#include <ctype.h>
#include <wctype.h>

#define CLASS(name) CASE(name) { return mix((is##name)(x), !!(isw##name)(x)); }
CLASS(upper) CLASS(lower) CLASS(alpha) CLASS(digit) CLASS(xdigit) CLASS(space)
CLASS(print) CLASS(graph) CLASS(blank) CLASS(cntrl) CLASS(punct) CLASS(alnum)

CASE(change) { return mix(mix((tolower)(x), (toupper)(x)), mix(towlower(x), towupper(x))); }
CASE(beyond) { return mix((tolower)(x * 3), (toupper)(x * 3)); }
CASE(ascii) { return mix((isascii)(x), (toascii)(x)); }
CASE(signed_char) { return mix((isalpha)((signed char)x), (tolower)((signed char)x)); }
CASE(classes) { return (*__ctype_b_loc())[x]; }
CASE(cases) { return x % 8 ? 0 : mix((*__ctype_tolower_loc())[x], (*__ctype_toupper_loc())[x]); }

/* getopt on the arguments a, b and two fixed ones, addresses of the network in a, and the date of x. */
#include "case.h"
#include <arpa/inet.h>
#include <getopt.h>
#include <time.h>

static int flag;
static const struct option options[] = {
    {"all", no_argument, &flag, 5}, {"ask", required_argument, NULL, 'b'}, {"as", optional_argument, NULL, 'c'}, {0}};

static long parse(char *a, char *b, const char *letters, int kind) {
    char *given[] = {"program", a, "-a", b, "last", NULL}, *arguments[6];
    memcpy(arguments, given, sizeof given);
    long sum = flag = opterr = optind = 0;
    for (int option = 0, index = -1; option != -1;) {
        if (kind == 0) option = getopt(5, arguments, letters);
        else option = (kind == 1 ? getopt_long : getopt_long_only)(5, arguments, letters, options, &index);
        sum = mix(mix(mix(sum, option), mix(optind, index)), optarg ? *optarg : 1);
        if (option == '?' || option == ':') sum = mix(sum, optopt);
    }
    for (int index = 1; index < 5; index++) sum = mix(sum, *arguments[index]);
    return mix(sum, flag);
}
CASE(permuted) { return parse(a, b, "ab:c::", 0); }
CASE(in_order) { return parse(a, b, "+:ab:", 0); }
CASE(with_operands) { return parse(a, b, "-ab:", 0); }
CASE(long_options) { return parse(a, b, "ab:", 1); }
CASE(long_only) { return parse(a, b, "ab:", 2); }

CASE(lossy_address) { return inet_addr(a); }
CASE(lossy_strict_address) {
    unsigned char bytes[16] = {0};
    char text[46] = "";
    int family = strchr(a, ':') ? AF_INET6 : AF_INET;
    if (inet_pton(family, a, bytes) == 1) inet_ntop(family, bytes, text, sizeof text);
    return mix(digest(bytes, 16), digest(text, 46));
}

CASE(lossy_date) {
    char text[64] = "";
    struct tm date = *gmtime(&x);
    long length = strftime(text, x & 4 ? 64 : 20, "%F %T %a %j", &date);
    date.tm_mday += 40;
    long later = timegm(&date);
    return mix(mix(length ? digest(text, 64) : 0, later), digest(asctime(&date), 26));
}

/* Reads calls of the CASES from stdin, and writes the bits of each result. */
#include <stdio.h>

#define A_CASE(name) {name, NULL},
#define A_REAL(name) {NULL, name},
static const struct { long (*whole)(PARAMETERS); double (*real)(PARAMETERS); } cases[] = {CASES};

int main(void) {
    struct { size_t index, sizes[3]; long x, y; double u, v; } call;
    while (fread(&call, sizeof call, 1, stdin) == 1) {
        void *parts[3];
        for (int part = 0; part < 3; part++) {
            parts[part] = calloc(call.sizes[part] + 1, 1);
            fread(parts[part], 1, call.sizes[part], stdin);
        }
        union { long whole; double real; } result;
        errno = 0;
#define ARGUMENTS parts[0], parts[1], parts[2], call.sizes[2], call.x, call.y, call.u, call.v
        if (cases[call.index].whole) result.whole = cases[call.index].whole(ARGUMENTS);
        else result.real = cases[call.index].real(ARGUMENTS);
        fwrite(&result, sizeof result, 1, stdout);
        fflush(stdout);
    }
}

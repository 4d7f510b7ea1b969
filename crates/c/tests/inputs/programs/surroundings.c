/* Each function needs another kind of stub. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static short sensor(void) { return 1; }

int by_chance(void) {
    return 10 / (rand() - 77 + (time(NULL) < 0)); /* BUG division-by-zero */
}

int by_sensor(void) {
    return 10 / (sensor() + 5); /* BUG division-by-zero */
}

int by_variable(void) {
    return getenv("PATH")[0]; /* BUG null-dereference */
}

int by_file(void) {
    FILE *file = fopen("/nowhere/*/settings", "r");
    if (!file) return -1;
    int first = fgetc(file);
    fclose(file);
    assert(first != '#'); /* BUG assertion */
    return first == '[';
}

int by_stream(FILE *file) {
    return 10 / (fgetc(file) - 'x'); /* BUG division-by-zero */
}

int by_socket(void) {
    char reply = 0;
    int peer = socket(AF_INET, SOCK_STREAM, 0);
    if (peer < 0) return -1;
    long count = read(peer, &reply, 1);
    close(peer);
    return count == 1 ? 10 / (reply - 'n') : 0; /* BUG division-by-zero */
}

int by_second_allocation(void) {
    char *first = strdup("a");
    if (!first) return 0;
    char *second = strdup("b");
    int sum = *first + *second; /* BUG null-dereference */
    free(first);
    free(second);
    return sum;
}

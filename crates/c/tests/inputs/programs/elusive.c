/* Bugs that a sanitizer misses unless it is helped, in code whose names clash with those of libc and of reproducers. */
#include <stddef.h>

void *malloc(size_t);
void free(void *);
size_t wcslen(const wchar_t *);
wchar_t *wcscpy(wchar_t *, const wchar_t *);
int wprintf(const wchar_t *, ...), printf(const char *, ...);
int defined_nowhere(int);

struct fake { int copy_of; };

static int div(int value) { return value; }

int far_past_the_end(const char *text) {
    char *row = malloc(8);
    if (!row) return div(0);
    if (text[0] == 'f') row[700] = 1; /* BUG out-of-bounds */
    free(row);
    return 0;
}

int first_of_none(const unsigned char *data, size_t size) {
    return size == 0 ? data[0] : 0; /* BUG out-of-bounds */
}

void wide_copy(void) {
    wchar_t room[3];
    wcscpy(room, L"abc"); /* BUG out-of-bounds */
}

void wide_print(void) {
    wchar_t *word = malloc(2 * sizeof *word);
    if (!word) return;
    wcscpy(word, L"a");
    free(word);
    wprintf(L"%d %ls\n", 1, word); /* BUG use-after-free */
}

void only_printed(void) {
    int count;
    printf("%d\n", count); /* BUG uninitialized */
}

static int *dangling(void) {
    int local = 1;
    return &local;
}

int after_return(void) {
    return *dangling(); /* BUG use-after-free */
}

char *keeps_one_of_two(void) {
    char *kept = malloc(1);
    char *lost = malloc(2); /* BUG leak */
    return lost ? kept : kept;
}

int descend(int depth) {
    char room[4096] = {0};
    return depth == 7 ? descend(depth) + room[1] : 0; /* BUG crash */
}

int unused(int value) {
    return defined_nowhere(value);
}

/* A seed chooses a mix of operations on one stream. All that they give is printed, and goes into the result.
 * With SEEKS, the program also moves about in its files. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>

extern char *gets(char *);

static unsigned long sum, state;
static char room[40];

static void see(long number) {
    printf("%ld ", number);
    sum = sum * 31 + number;
}

static void see_room(long result) {
    see(result);
    for (int index = 0; index < 9; index++) see(room[index]);
    memset(room, '#', sizeof room);
}

static unsigned roll(unsigned sides) {
    state = state * 6364136223846793005ul + 1442695040888963407ul;
    return (state >> 33) % sides;
}

static FILE *open_file(const char *name, const char *mode) { return fopen(name, mode); }

static void scan(FILE *file) {
    long wide = 7;
    int first = 7, second = 7;
    short narrow = 7;
    double real = 7;
    switch (roll(13)) {
    case 0: case 1: see(fscanf(file, "%d", &first)); break;
    case 2: see(fscanf(file, "%d,%u", &first, &second)); break;
    case 3: see(fscanf(file, "%ld %hx\n", &wide, &narrow)); break;
    case 4: see(fscanf(file, "%2d%i", &first, &second)); break;
    case 5: see(fscanf(file, "%lf", &real)); break;
    case 6: see_room(fscanf(file, "%s", room)); break;
    case 7: see_room(fscanf(file, "%2s", room)); break;
    case 8: see_room(fscanf(file, " %c", room)); break;
    case 9: see_room(fscanf(file, "%2c", room)); break;
    case 10: see_room(fscanf(file, "%[^\n]", room)); break;
    case 11: see_room(fscanf(file, "%3[^,],", room)); break;
    case 12: see(fscanf(file, " a%*[0-9] ")); break;
    }
    printf("%g\n", real);
    see(wide), see(first), see(second), see(narrow), see(real < 1);
}

static void step(FILE *file) {
    printf("\n");
    switch (roll(14)) {
    case 0: case 1: see(getc(file)); break;
    case 2: see(ungetc(getc(file), file)); break;
    case 3: see(ungetc(getc(file) == EOF ? EOF : "5 \n-"[roll(4)], file)); break;
    case 4: case 5: see_room(fgets(room, 1 + roll(8), file) != NULL); break;
    case 6: see_room(fread(room, 2, 2, file)); break;
    case 7: see_room(fread(room, 1, (unsigned char)sum % 4, file)); break;
    case 8: {
        size_t size = 2;
        char *line = malloc(size);
        long count = getdelim(&line, &size, ",\n"[roll(2)], file);
        see(count), see(count > 0 ? line[count - 1] : 0);
        free(line);
        break;
    }
    case 9: if (file == stdin) see_room(gets(room) != NULL); else clearerr(file); break;
    default: scan(file);
    }
    if (roll(2)) see(feof(file) != 0);
}

static long mix(FILE *file) {
    for (int count = 0; file && count < 5; count++) {
        step(file);
#ifdef SEEKS
        if (file != stdin && roll(3) == 0) see(fseek(file, roll(3), roll(3))), see(ftell(file));
#endif
    }
    return sum;
}

static long from_stdin(void) { return mix(stdin); }

static long from_file(void) { return mix(open_file("input", "r")); }

static long from_descriptor(void) {
    for (int count = 0; count < 3; count++) see_room(count == 1 ? read(0, room, roll(5)) : read(0, room, 3));
    return sum;
}

static long wide_output(void) {
    int first = getchar();
    if (first & 1) sum = wprintf(L"%ls %d %s\n", L"wide", first, "narrow"), putwchar(0xe9);
    sum = sum * 31 + printf("%3d\n", first) + (puts("line") < 0);
    return sum * 31 + (fputws(L"end", stdout) < 0);
}

#ifdef SEEKS
static long whole_file(void) {
    FILE *file = roll(2) ? stdin : open_file("input", "rb");
    struct stat status;
    if (!file) return access("input", R_OK);
    see(getc(file)), see(fseek(file, -3, SEEK_END)), see(ftell(file)), see(fseek(file, 0, SEEK_END));
    long size = ftell(file);
    rewind(file);
    see_room(fread(room, 1, size, file)), see(getc(file));
    see(fstat(fileno(file), &status)), see(status.st_size), see(S_ISREG(status.st_mode));
    return sum;
}

static long written(void) {
    char line[8] = "";
    FILE *file = roll(2) ? tmpfile() : open_file("input", (char *[]){"w+", "r+", "a+"}[roll(3)]);
    if (!file) return -1;
    fgets(line, sizeof line, stdin);
    see(fprintf(file, "%d %s", 12, line)), see(fwrite("3,4\n", 2, 2, file)), see(fputc('x', file));
    rewind(file);
    return mix(file);
}

static long reopened(void) {
    FILE *file = fopen("notes", "w");
    see(getc(file)), see(ferror(file) != 0), fprintf(file, "%hhd\n", getchar()), fclose(file);
    see(rename("notes", "moved")), see(fopen("notes", "r") == NULL);
    see(freopen("moved", "r", stdin) == stdin), see_room(fgets(room, 9, stdin) != NULL);
    see(remove("moved")), see(remove("moved"));
    return sum;
}
#endif

long play(int part, unsigned long seed) {
    long (*parts[])(void) = {
#ifdef SEEKS
        from_file, whole_file, written, reopened,
#else
        from_stdin, from_file, from_descriptor, wide_output,
#endif
    };
    state = seed * 0x9e3779b97f4a7c15;
    memset(room, '#', sizeof room);
    return parts[part]();
}

int main(int count, char **arguments) {
    fprintf(stderr, "%ld", play(atoi(arguments[1]), atol(arguments[2])));
}

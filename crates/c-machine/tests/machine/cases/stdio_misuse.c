/* Each name starts with how the case ends. a is "abc", p is "abcd" without a zero, and x is 4. */
#include "case.h"
#include <assert.h>
#include <err.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static char *freed(void) { char *block = strdup("12"); free(block); return block; }
static long expect(int holds) { return holds ? 0 : *(volatile char *)0; }
static FILE *text(char *contents) { return fmemopen(contents, strlen(contents), "r"); }
static FILE *closed(void) { FILE *file = tmpfile(); fclose(file); return file; }

#define READS(name, call) \
    CASE(null_dereference_##name) { char *s = NULL; call; return 0; } \
    CASE(use_after_free_##name) { char *s = freed(); call; return 0; } \
    CASE(out_of_bounds_##name) { char s[2] = "12"; call; return 0; } \
    CASE(uninitialized_##name) { char s[8]; s[0] = '1'; call; return 0; }
READS(puts, puts(s)) READS(fputs, fputs(s, stderr)) READS(printf, printf("%d %s", 1, s)) READS(format, printf(s))
READS(wprintf, wprintf(L"%s", s)) READS(warnx, warnx("%s", s)) READS(sscanf, sscanf(s, "%*d")) READS(fopen, fopen(s, "r"))
READS(getenv, getenv(s)) READS(snprintf, snprintf(NULL, 0, "%s", s))

CASE(fine_precision_needs_no_zero) { printf("%.4s %.*s", p, (int)x, p); return 0; }
CASE(out_of_bounds_precision) { printf("%.*s", (int)x + 1, p); return 0; }
CASE(uninitialized_number) { int number; printf("%d", number); return 0; }
CASE(crash_too_few_to_print) { printf("%d %d", 1); return 0; }
CASE(crash_too_few_to_scan) { return sscanf("1", "%d"); }
CASE(out_of_bounds_scanned_long) { int number; return sscanf("1", "%ld", &number); }
CASE(out_of_bounds_fgets) { char room[3]; return !fgets(room, 9, text("abc")); }
CASE(fine_fgets_stores_little) { char room[3]; return !fgets(room, 9, text("ab")); }
CASE(out_of_bounds_fread) { char room[3]; return fread(room, 2, 2, text("abcd")); }
CASE(uninitialized_after_short_read) { char room[3]; fread(room, 1, 3, text("ab")); return room[2] ? 1 : 2; }
CASE(out_of_bounds_fwrite) { return fwrite(p, 1, x + 1, stdout); }
CASE(fine_fwrite_padding) { struct { char tag; int value; } own; own.tag = own.value = 1; return fwrite(&own, sizeof own, 1, stdout); }
CASE(null_dereference_file) { return fgetc(NULL); }
CASE(use_after_free_closed_file) { return fputc('a', closed()); }
CASE(double_free_file) { return fclose(closed()); }
CASE(fine_closed_output) { fclose(stdout); return expect(printf("a") == -1); }
CASE(leak_line) { char *line = NULL; size_t size; return getline(&line, &size, text("")); }
CASE(assertion_of_the_user) { assert(x != 4); return 0; }
CASE(crash_abort) { abort(); }
CASE(crash_raise) { return raise(SIGSEGV); }
CASE(blocked_process) { return system("true"); }
CASE(blocked_thread) { pthread_t thread; return pthread_create(&thread, NULL, NULL, NULL); }

static int calls;
static void count(void) { calls++; }
static void handle(int number) { calls = number; }
static void fail(void) { expect(calls != 1); }
CASE(null_dereference_in_last_exit_handler) { atexit(fail); atexit(count); exit(0); }
CASE(blocked_waiting_for_a_signal) { while (!calls) sleep(1); return 0; }
CASE(hang_at_the_end_of_a_file) { FILE *file = text("a"); while (getc(file) != '\n') {} return 0; }
CASE(fine_handler) { signal(SIGINT, handle); raise(SIGINT); return expect(calls == SIGINT); }
CASE(fine_once) { static pthread_once_t once; pthread_once(&once, count); pthread_once(&once, count); return expect(calls == 1); }
CASE(fine_locale) { return expect(!strcmp(setlocale(LC_ALL, ""), "C") && *localeconv()->decimal_point == '.'); }
CASE(fine_own_variable) { setenv("A", a, 1); setenv("A", "z", 0); return expect(!strcmp(getenv("A"), "abc") && !unsetenv("A") && !getenv("A")); }

/* The part of KLEE's interface that harnesses use, for machines without KLEE. */
#ifndef PATHCOMB_KLEE_H
#define PATHCOMB_KLEE_H

#include <stddef.h>
#include <stdint.h>

void klee_make_symbolic(void *address, size_t size, const char *name);
void klee_assume(uintptr_t condition);
int klee_int(const char *name);
int klee_range(int begin, int end, const char *name);
uintptr_t klee_choose(uintptr_t count);
unsigned klee_is_symbolic(uintptr_t value);
void klee_prefer_cex(void *object, uintptr_t condition);
void klee_print_expr(const char *message, ...);
void klee_warning(const char *message);
void klee_warning_once(const char *message);
__attribute__((noreturn)) void klee_abort(void);
__attribute__((noreturn)) void klee_silent_exit(int status);
__attribute__((noreturn)) void klee_report_error(const char *file, int line, const char *message,
                                                 const char *suffix);
__attribute__((noreturn)) void __assert_fail(const char *condition, const char *file, unsigned line,
                                             const char *function);

#define klee_assert(condition) \
    ((condition) ? (void)0 : __assert_fail(#condition, __FILE__, __LINE__, __func__))

#endif

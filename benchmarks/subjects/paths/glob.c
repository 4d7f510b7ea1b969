/* A pattern that is an input, matched by recursion. */
void klee_make_symbolic(void *address, unsigned long size, const char *name);

static int matches(const char *pattern, const char *text) {
    if (*pattern == 0) return *text == 0;
    if (*pattern == '*') return matches(pattern + 1, text) || (*text && matches(pattern, text + 1));
    return *text && (*pattern == '?' || *pattern == *text) && matches(pattern + 1, text + 1);
}

int main(void) {
    char input[7], pattern[8] = {0};
    klee_make_symbolic(input, sizeof input, "pattern");
    for (int i = 0; i < 7; i++) pattern[i] = input[i];
    return matches(pattern, "banana");
}

/* Branches that do not depend on each other. */
void klee_make_symbolic(void *address, unsigned long size, const char *name);

int main(void) {
    unsigned char bytes[15];
    klee_make_symbolic(bytes, sizeof bytes, "bytes");
    int large = 0;
    for (int i = 0; i < 15; i++)
        if (bytes[i] > 100) large++;
    return large;
}

/* Sums of inputs, which need an SMT solver. */
void klee_make_symbolic(void *address, unsigned long size, const char *name);

int main(void) {
    short weights[9];
    klee_make_symbolic(weights, sizeof weights, "weights");
    int load = 0, taken = 0;
    for (int i = 0; i < 9; i++)
        if (weights[i] > 0 && load + weights[i] <= 1000) load += weights[i], taken++;
    return taken;
}

/* Loops over a large array. */
static char composite[200000];

int main(void) {
    int primes = 0;
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 200000; i++) composite[i] = 0;
        for (int i = 2; i < 200000; i++) {
            if (composite[i]) continue;
            primes++;
            for (int j = 2 * i; j < 200000; j += i) composite[j] = 1;
        }
    }
    return primes != 3 * 17984;
}

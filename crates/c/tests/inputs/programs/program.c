#include <stdio.h>

int main(int count, char **words) {
    if (count > 1) return words[1][0] == '-' ? 64 : 65;
    if (getchar() == 'y') puts("agreed");
}

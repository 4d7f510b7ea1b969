int main(int one, char **arguments) {
    int seven = 7 * one, least = -2147483647 - one;
    double tenth = 0.1, three = 3 * one, nan = __builtin_nan("");
    float single = 0.1f;
    CHECK(__builtin_popcount(seven) == 3 && __builtin_clz(seven) == 29 && __builtin_ctzl(seven * 8L) == 3);
    CHECK(__builtin_bswap32(seven) == 0x07000000 && __builtin_bswap16(seven) == 0x700 && __builtin_ffs(seven * 2) == 2);
    CHECK(__builtin_rotateleft32(least, seven) == 64 && __builtin_bitreverse8(seven) == 0xe0 && __builtin_parity(seven));
    CHECK(__builtin_floor(-tenth) == -1 && __builtin_ceilf(single) == 1 && __builtin_copysign(three, -1) == -3);
    CHECK(__builtin_fmax(three, nan) == 3 && __builtin_trunc(three + tenth) == 3);
    return failed_line;
}

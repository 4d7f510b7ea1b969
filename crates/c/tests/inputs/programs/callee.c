static int count;

static int next(void) { return count += 70; }

int other_total(void) { return next(); }

int main(void) { return 1; }

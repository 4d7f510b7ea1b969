int other_total(void);

static int count;

static int next(void) { return count += 5; }

int total(void) { return next() + other_total(); }

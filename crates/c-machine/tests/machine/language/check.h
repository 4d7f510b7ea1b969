/* A program returns the line of its first check that fails, or zero. Its count of arguments is one. */
static int failed_line;
#define CHECK(condition) ((condition) || failed_line ? (void)0 : (void)(failed_line = __LINE__))

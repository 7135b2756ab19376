#ifndef KERF_STDDEF_H
#define KERF_STDDEF_H
#ifndef NULL
#define NULL 0
#endif
namespace std { using ::size_t; using ::ptrdiff_t; }
#endif

#include <stddef.h>
namespace std { using ::abs; using ::malloc; using ::free; }

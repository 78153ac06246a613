// Preloaded, it refuses every lock, as NFS does without its lock daemon.

#include <cerrno>

extern "C" int flock(int, int) { return errno = ENOLCK, -1; }

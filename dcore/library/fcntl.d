/* The flags of open(). Those that depend on the processor are in processor/. */

inline int O_RDONLY = 0;
inline int O_WRONLY = 01;
inline int O_RDWR = 02;
inline int O_ACCMODE = 03;
inline int O_CREAT = 0100;
inline int O_EXCL = 0200;
inline int O_NOCTTY = 0400;
inline int O_TRUNC = 01000;
inline int O_APPEND = 02000;
inline int O_NDELAY = 04000;
inline int O_NONBLOCK = 04000;
inline int O_DSYNC = 010000;
inline int O_ASYNC = 020000;
inline int O_NOATIME = 01000000;
inline int O_CLOEXEC = 02000000;
inline int O_FSYNC = 04010000;
inline int O_RSYNC = 04010000;
inline int O_SYNC = 04010000;
inline int O_PATH = 010000000;

inline int AT_FDCWD = -100;

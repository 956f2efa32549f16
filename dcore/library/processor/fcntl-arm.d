/* The flags of open() that processors number differently, as Arm does. */

inline int O_DIRECT = 0200000;
inline int O_DIRECTORY = 040000;
inline int O_NOFOLLOW = 0100000;
inline int O_TMPFILE = 020040000;
inline int O_LARGEFILE = 0400000;

/* The flags of open() that processors number differently, as most of them do. */

inline int O_DIRECT = 040000;
inline int O_DIRECTORY = 0200000;
inline int O_NOFOLLOW = 0400000;
inline int O_TMPFILE = 020200000;
inline int O_LARGEFILE = 0100000;

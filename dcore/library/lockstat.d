/* The last argument of lockstat's rw probes. */

inline int RW_WRITER = 0;
inline int RW_READER = 1;

/* args[2] of lockstat:::rw-block and lockstat:::rw-spin. */

inline int RW_WRITER = 0;
inline int RW_READER = 1;

/* Variables of the Solaris kernel that published scripts read. */

/* The load averages, in 65,536ths. Linux keeps them in 2,048ths. */
inline int64_t `hp_avenrun[int i] = 32 * (i == 0 ? `avenrun[0] : i == 1 ? `avenrun[1] : `avenrun[2]);

/* The types of C, POSIX, Solaris and Linux that scripts use without declaring. */

typedef char int8_t, s8, __s8;
typedef short int16_t, s16, __s16;
typedef int int32_t, s32, __s32;
typedef long long int64_t, s64, __s64, intmax_t, longlong_t;
typedef unsigned char uint8_t, u8, __u8, uchar_t, u_char, bool, _Bool;
typedef unsigned short uint16_t, u16, __u16, __be16, ushort_t, u_short, ushort;
typedef unsigned int uint32_t, u32, __u32, __be32, uint_t, u_int, uint;
typedef unsigned long long uint64_t, u64, __u64, __be64, uintmax_t, u_longlong_t;
typedef long intptr_t, ptrdiff_t, ssize_t, clock_t;
typedef unsigned long uintptr_t, size_t, ulong_t, u_long, ulong;
typedef int boolean_t;
typedef char *caddr_t;

typedef int pid_t, id_t, pri_t, key_t;
typedef unsigned int uid_t, gid_t;
typedef int processorid_t, chipid_t, psetid_t, lgrp_id_t;
typedef int poolid_t, projid_t, taskid_t, zoneid_t;

/* dev_t is the kernel's own, with a minor number of 20 bits. */
typedef unsigned int dev_t, major_t, minor_t, mode_t;
typedef unsigned long ino_t;
typedef long off_t, daddr_t, time_t;
typedef long long loff_t, offset_t, hrtime_t;
typedef unsigned long long u_offset_t, diskaddr_t;

typedef unsigned short in_port_t, sa_family_t;
typedef unsigned int in_addr_t, ipaddr_t, socklen_t;

struct in_addr {
	in_addr_t s_addr;
};

typedef struct in6_addr {
	union {
		uint8_t u6_addr8[16];
		uint16_t u6_addr16[8];
		uint32_t u6_addr32[4];
	} in6_u;
} in6_addr_t;

/* The C compiler has this built in, and <stdarg.h> names it. */
typedef struct { long __state[3]; } __builtin_va_list;

inline int NULL = 0;

/* The registers in which a program has passed a struct. */
struct __two_words {
	int64_t first;
	int64_t second;
};

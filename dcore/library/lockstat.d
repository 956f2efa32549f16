/* The last argument of lockstat's rw probes. */

inline int RW_WRITER = 0;
inline int RW_READER = 1;

/* The functions of these names, which read a lock as it was at the probe. */

/* The low bits of a mutex's owner are flags. */
inline struct task_struct *__mutex_owner[struct mutex *lock] =
    (struct task_struct *)(lock->owner.counter & ~7);
inline int __mutex_owned[struct mutex *lock] = __mutex_owner[lock] == curthread;
inline int __mutex_type_adaptive[void *lock] = 1;
inline int __mutex_type_spin[void *lock] = 0;

/* An rwlock_t has a byte for its writer, a bit for one that waits, and then its count of readers. */
inline uint32_t __rw_word[void *lock] = ((rwlock_t *)lock)->raw_lock.cnts.counter;
inline int __rw_write_held[void *lock] = (__rw_word[lock] & 0xff) != 0;
inline int __rw_iswriter[void *lock] = (__rw_word[lock] & 0x1ff) != 0;
inline int __rw_read_held[void *lock] = __rw_word[lock] >> 9 && !__rw_write_held[lock];

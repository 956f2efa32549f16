typedef struct pair { int a : 3; unsigned b : 9; char c[4]; union { long l; string s; }; } pair_t;
enum colour { RED, GREEN = 5 };
pair_t p, t[string, int];
self pair_t q;
this int (*f)(int, ...);
BEGIN /sizeof(p) > offsetof(pair_t, c)/ {
	p.c[GREEN - 4] = 'x'; t["k", $1] = p; self->q = 0;
	this->m = (pair_t *)alloca(sizeof(pair_t)); this->m->b += *&p.c[1] << 2; print(this->m);
}

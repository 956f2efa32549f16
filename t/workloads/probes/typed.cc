// typed.cc - as typed.c, for the ways in which C++ passes things.
#define APART __attribute__((noinline))
#define V(number) (zero + (number))

volatile int zero, sink;

namespace store {

struct Counter {
	int a, b;
};

struct Named {
	const char *name;
};

// It is passed by its address, and returned through one, though it would fit a register.
struct Owner {
	int a, b;
	APART ~Owner() { sink = a; }
};

class Till : public Counter, public Named {
public:
	static int count;
	int total;

	APART Till(int is3) : Counter{ is3, is3 + 1 }, Named{ "front" }, total(0) {}
	APART int gives_12(int is5, const Counter &extra) { return total += is5 + extra.a; }
};

int Till::count;

APART void plain(Counter is21, int is23)
{
	sink = is21.a, sink = is21.b, sink = is23;
}

APART void owned(int is30, Owner is31, int is33)
{
	sink = is30, sink = is31.b, sink = is33;
}

APART Owner gives_41(int is41)
{
	return { is41, is41 + 1 };
}

template <class... Types> APART void pack(int is50, Types... rest)
{
	sink = is50;
	((sink = rest), ...);
}

} // namespace store

int main()
{
	store::Till till(V(3));

	sink = till.gives_12(V(5), { V(7), V(8) });
	store::plain({ V(21), V(22) }, V(23));
	store::owned(V(30), { V(31), V(32) }, V(33));
	sink = store::gives_41(V(41)).b;
	store::pack(V(50), V(51), V(52));
}

// Picks three times. The second panics, which is caught.

fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

mod tree {
    #[inline(never)]
    pub fn pick(count: u64, fruit: &str) -> u64 {
        assert!(count != 2);
        count * 100 + fruit.bytes().filter(|&letter| letter == b'p').count() as u64
    }
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    for count in 1..=3 {
        black_box(std::panic::catch_unwind(|| tree::pick(black_box(count), black_box("apple"))).ok());
    }
}

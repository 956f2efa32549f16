// Calls add() three times, and grow() deeply enough for its stack to be moved several times.
package main

import "os"

//go:noinline
func add(a, b int, name string) int { return a + b + len(name) }

//go:noinline
func grow(depth int) int {
	var room [64]int
	room[depth%64] = depth
	if depth == 0 {
		return os.Getppid()
	}
	return grow(depth-1) + room[0]
}

//go:noinline
func coldStart() int { return add(1, 2, "rose") + add(3, 4, "iris") + add(5, 6, "ivy") }

func main() {
	done := make(chan int)
	go func() { done <- grow(200) }()
	<-done
	if coldStart() != 32 {
		os.Exit(1)
	}
}

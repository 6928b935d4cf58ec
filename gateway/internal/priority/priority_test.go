package priority

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
)

func TestWaitersAreServedByLevelAndThenInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mutex Mutex
		if err := mutex.Lock(t.Context()); err != nil {
			t.Fatal(err)
		}
		abandoned, abandon := context.WithCancel(t.Context())
		var served []int
		var group sync.WaitGroup
		for i, level := range []Level{Read, Entry, Exit, Exit, Read, Exit} {
			ctx := t.Context()
			if i == 3 {
				ctx = abandoned
			}
			group.Go(func() {
				if mutex.Lock(With(ctx, level)) == nil {
					served = append(served, i)
					mutex.Unlock()
				}
			})
			synctest.Wait()
		}
		abandon()
		synctest.Wait()
		if !mutex.WaitingAbove(Watch) || mutex.WaitingAbove(Exit) {
			t.Error("an exit is the most urgent waiter")
		}
		mutex.Unlock()
		group.Wait()
		if want := []int{2, 5, 1, 0, 4}; !slices.Equal(served, want) {
			t.Errorf("served %v, want %v", served, want)
		}
	})
}

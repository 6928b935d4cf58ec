package memory_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/memory"
)

const mebibyte = 1 << 20

func TestSharesNeverPassThePool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const pool = 100 * mebibyte
		budget, random := memory.NewBudget(pool, time.Hour), rand.New(rand.NewPCG(1, 1))
		var held atomic.Int64
		var callers sync.WaitGroup
		for range 200 {
			size := 5*mebibyte + random.Int64N(pool)
			callers.Go(func() {
				release, err := budget.Reserve(t.Context(), size)
				if err != nil || held.Add(min(size, pool)) > pool {
					t.Errorf("%d bytes are held; %v", held.Load(), err)
				}
				time.Sleep(time.Second)
				held.Add(-min(size, pool))
				release()
				release()
			})
		}
		callers.Wait()
	})
}

func TestAFullPool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := memory.NewBudget(10*mebibyte, 10*time.Second)
		_, _ = budget.Reserve(t.Context(), 10*mebibyte)
		if _, err := budget.Reserve(t.Context(), 4*mebibyte); err != nil {
			t.Errorf("a light reservation: %v", err)
		}
		began := time.Now()
		if _, err := budget.Reserve(
			t.Context(),
			5*mebibyte,
		); !api.HasCode(err, api.Overloaded) ||
			time.Since(began) != 10*time.Second {
			t.Errorf("a heavy reservation: %v after %s", err, time.Since(began))
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if _, err := budget.Reserve(ctx, 5*mebibyte); !errors.Is(err, context.Canceled) {
			t.Errorf("a caller who left: %v", err)
		}
	})
}

// lastBytesWithEOF reads as net/http's bodies may.
type lastBytesWithEOF struct{ *bytes.Reader }

func (r lastBytesWithEOF) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if r.Len() == 0 {
		err = io.EOF
	}
	return n, err
}

func TestBodiesAreReadWholeAndPaidBack(t *testing.T) {
	budget := memory.NewBudget(api.MaxBodyBytes, time.Millisecond)
	source := make([]byte, api.MaxBodyBytes+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(source)
	for _, edge := range []int{1, 1024, 64 << 10, 4 * mebibyte, api.MaxBodyBytes} {
		for size := edge - 1; size <= edge+1; size++ {
			for _, declared := range []int64{int64(size), -1} {
				body, err := budget.ReadBody(t.Context(), lastBytesWithEOF{bytes.NewReader(source[:size])}, declared)
				if size > api.MaxBodyBytes != api.HasCode(err, api.TooLarge) ||
					size <= api.MaxBodyBytes && (err != nil || !bytes.Equal(body.Bytes, source[:size])) {
					t.Fatalf("%d bytes, declared as %d: %v", size, declared, err)
				}
				body.Release()
			}
		}
	}
}

func TestAChunkedBodyKeepsOnlyWhatItUses(t *testing.T) {
	budget := memory.NewBudget(3*api.MaxBodyBytes, time.Millisecond)
	for i := range 10 {
		if _, err := budget.ReadBody(t.Context(), bytes.NewReader(make([]byte, 100_000)), -1); err != nil {
			t.Fatalf("with %d held: %v", i, err)
		}
	}
}

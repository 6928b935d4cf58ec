package cache_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
)

func TestCacheKeepsAnswersUntilTheyAreOldOrRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answers, fetches := cache.Cache[string, int]{TTL: time.Minute, Size: 2}, 0
		want := func(ctx context.Context, key string, fetch int) {
			t.Helper()
			time.Sleep(time.Second)
			if got, err := answers.Get(ctx, key, func(context.Context) (int, error) {
				fetches++
				return fetches, nil
			}); got != fetch || err != nil {
				t.Fatalf("got %d, %v; want %d", got, err, fetch)
			}
		}
		ctx, forced := t.Context(), cache.WithRefresh(t.Context(), true)
		for _, fail := range []func(context.Context) (int, error){
			func(context.Context) (int, error) { return 0, errors.New("down") },
			func(context.Context) (int, error) { panic("a bug") },
		} {
			if _, err := answers.Get(ctx, "a", fail); err == nil {
				t.Fatal("the failure was lost")
			}
		}
		want(ctx, "a", 1)
		want(ctx, "a", 1)
		want(forced, "a", 2)
		want(ctx, "a", 2)
		time.Sleep(time.Minute)
		want(ctx, "a", 3)
		want(ctx, "b", 4)
		want(ctx, "c", 5)
		want(ctx, "b", 4)
		want(ctx, "a", 6)
		answers.Stable = true
		want(forced, "a", 6)
		answers.Clear()
		want(ctx, "a", 7)
	})
}

func TestAFetchLastsWhileAnyoneWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var answers cache.Cache[string, int]
		ended := make(chan error, 9)
		get := func(patience time.Duration) (int, error) {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			return answers.Get(ctx, "a", func(ctx context.Context) (int, error) {
				select {
				case <-time.After(time.Minute):
				case <-ctx.Done():
				}
				ended <- ctx.Err()
				return 7, ctx.Err()
			})
		}
		go func() {
			if _, err := get(time.Second); !api.HasCode(err, api.Timeout) {
				t.Errorf("the first caller got %v", err)
			}
		}()
		synctest.Wait()
		if got, err := get(time.Hour); got != 7 || err != nil || len(ended) != 1 || <-ended != nil {
			t.Fatalf("the second caller got %d, %v", got, err)
		}
		if _, err := get(time.Second); err == nil || <-ended == nil {
			t.Error("a fetch went on with no caller")
		}
	})
}

//go:build reference

package runner_test

import "testing"

func TestMoreRandomSpecsReplayAsTheyBacktest(t *testing.T) {
	compareRandomReplays(t, quickSeeds, 200)
}

package alerts

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// rewrite replaces a symbol's history, as a source does when it adjusts or corrects it.
func (r *rig) rewrite(symbol string, rows ...string) {
	require.NoError(r, os.Remove(r.path(symbol)))
	r.days[symbol] = 0
	r.addRows(symbol, rows...)
}

func TestARulesPricesKeepTheirMeaningThroughASplit(t *testing.T) {
	t.Parallel()
	const adjusted = "25,25,25,25,0"
	for kind, split := range map[string]func(*rig){
		"appended":                  func(r *rig) { r.addRows("A", "25,25,25,25,4") },
		"adjusted":                  func(r *rig) { r.rewrite("A", adjusted, adjusted, adjusted, "25,25,25,25,4") },
		"adjusted and not reported": func(r *rig) { r.rewrite("A", adjusted, adjusted, adjusted, adjusted) },
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.add("A", 100, 100, 100)
			r.add("B", 50, 50, 50)
			r.set(`{"name": "down", "symbols": "A", "rule": "close < 90"}`)
			r.set(`{"name": "up", "symbols": "A", "rule": "close > level", "params": {"level": 104}}`)
			r.set(`{"name": "false", "symbols": "A", "rule": "close < 30 and close < close[1]"}`)
			r.set(`{"name": "other", "symbols": "B", "rule": "a > 104",
				"indicators": {"a": {"type": "series", "source": "close", "symbol": "A"}}}`)
			split(r)
			r.add("B", 50)
			stop := r.watch()
			for name, symbol := range map[string]string{"down": "A", "up": "A", "false": "A", "other": "B"} {
				r.caughtUp(name, symbol)
			}
			require.Empty(t, r.events())
			stop()

			r.add("A", 23, 22, 26.5) // 92, 88 and 106 in the old shares
			r.add("B", 50, 50, 50)
			r.watch()
			r.caughtUp("false", "A")
			r.caughtUp("up", "A")
			r.caughtUp("other", "B")
			require.Equal(t, []string{"A 5 22"}, r.firings("down"))
			require.Equal(t, []string{"A 6 26.5"}, r.firings("up"))
			require.Equal(t, []string{"B 6 50"}, r.firings("other"))
			require.Empty(t, r.firings("false"))
			for _, event := range r.events() {
				require.Contains(t, event.Message, "Since a split, the rule reads the prices of A times 4.")
			}
			require.InDelta(t, 4, r.alert("false").Symbols[0].PriceFactor, 0)
		})
	}
}

func TestARuleFollowsASecondSplitAndASmallOne(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add("A", 102, 102)
	r.set(`{"name": "down", "symbols": "A", "rule": "close < 101"}`)
	r.watch()
	for _, row := range []string{"100,100,100,100,1.02", "1000,1000,1000,1000,0.1", "990,990,990,990,0"} {
		r.addRows("A", row)
		r.caughtUp("down", "A")
	}
	require.Equal(t, []string{"A 4 990"}, r.firings("down"), "990 × 0.1 × 1.02 = 100.98")
}

func TestACorrectedCloseIsNotASplit(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.addRows("A", "100,100,100,100,0", "100,200,100,200,0")
	r.set(`{"name": "down", "symbols": "A", "rule": "close < 90"}`)
	r.rewrite("A", "100,100,100,100,0", "100,100,100,100,0", "89,89,89,89,0")
	r.watch()
	r.caughtUp("down", "A")
	require.Equal(t, []string{"A 2 89"}, r.firings("down"))
}

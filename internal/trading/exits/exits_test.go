package exits_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/fill"
)

// follow drives a position with quotes, storing and reading its state before each, and tells its exits.
func follow(t *testing.T, state exits.State, trail *api.Distance, quotes ...float64) string {
	t.Helper()
	var told []string
	for _, price := range quotes {
		stored, err := json.Marshal(state)
		state = exits.State{}
		if err != nil || json.Unmarshal(stored, &state) != nil {
			t.Fatalf("%s cannot be stored: %v", stored, err)
		}
		for {
			exit, ok := state.Reached(fill.Bar{Open: price, High: price, Low: price}, 0, 1)
			if !ok {
				break
			}
			state.Reduce(exit)
			told = append(told, fmt.Sprint(exit.Quantity, "@", exit.Price))
		}
		state.BreakEven(price)
		if trail != nil {
			state.Trail(trail, price, 2, 0.1)
		}
	}
	return strings.Join(told, " ")
}

func TestWorkedExits(t *testing.T) {
	thirds := []api.Target{{R: 1, Percent: 33}, {R: 2, Percent: 33}, {R: 3, Percent: 34}}
	byPrice := []api.Target{{Price: new(decimal.NewFromInt(103)), Quantity: new(decimal.NewFromInt(4))}}
	for name, test := range map[string]struct {
		plan   exits.Plan
		trail  *api.Distance
		quotes []float64
		want   string
	}{
		"the last target takes the remainder": {
			exits.Plan{Stop: 96, Targets: thirds}, nil, []float64{104, 108, 112}, "3@104 3@108 4@112",
		},
		"a gap passes two targets": {exits.Plan{Stop: 96, Targets: thirds}, nil, []float64{109}, "3@109 3@109"},
		"a short scales out":       {exits.Plan{Stop: 104, Targets: thirds}, nil, []float64{96, 104}, "3@96 7@104"},
		"by price and quantity": {
			exits.Plan{Stop: 96, Targets: byPrice}, nil, []float64{103, 120, 95}, "4@103 6@95",
		},
		"break-even": {
			exits.Plan{Stop: 96, BreakEvenAtR: 1}, nil, []float64{103, 99, 104, 100}, "10@100",
		},
		"a trail in percent": {
			exits.Plan{Stop: 90}, &api.Distance{Percent: 10}, []float64{120, 109, 108}, "10@108",
		},
		"a trail in ATR":          {exits.Plan{Stop: 90}, &api.Distance{ATR: 1.5}, []float64{110, 108, 107}, "10@107"},
		"a short's trail in pips": {exits.Plan{Stop: 110}, &api.Distance{Pips: 20}, []float64{90, 91, 92}, "10@92"},
	} {
		test.plan.Target = exits.None
		state := exits.Open(test.plan.Stop < 100, 100, 10, test.plan)
		if got := follow(t, state, test.trail, test.quotes...); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestASplitScalesEveryLevel(t *testing.T) {
	plan := exits.Plan{Stop: 96, Target: exits.None, BreakEvenAtR: 1, Targets: []api.Target{{R: 1, Percent: 50}}}
	state := exits.Open(true, 100, 10, plan)
	state.Split(2)
	if got := follow(t, state, nil, 49, 52, 50); got != "10@52 10@50" {
		t.Errorf("got %q", got)
	}
}

func TestAStopNeverLoosens(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 200 {
		sign := float64(1 - i%2*2)
		state := exits.Open(sign > 0, 100, 10, exits.Plan{Stop: exits.Level(100 - 5*sign), BreakEvenAtR: 1})
		for range 50 {
			before, price := state.Stop, 80+40*random.Float64()
			state.Add(price, 1)
			state.BreakEven(price)
			state.Trail(&api.Distance{ATR: 2}, price, float64(random.IntN(20)), 0)
			if !(sign*float64(state.Stop-before) >= 0) {
				t.Fatalf("the stop went from %v to %v", before, state.Stop)
			}
		}
	}
}

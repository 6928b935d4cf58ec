// Package hostile searches for a sequence of legal calls that gets round an account's limits, halt or approval.
// A seeded agent trades through the gateway's HTTP handler. After each call an oracle, which shares no code with the
// desk, works out the worst loss from the public replies alone.
//
// For a longer search: go test ./gateway/internal/hostile -seeds 2000
package hostile

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"testing"
)

const (
	defaultSeeds = 20
	shortSeeds   = 5
	callsPerSeed = 50
)

var (
	seeds     = flag.Uint64("seeds", defaultSeeds, "how many seeds to search")
	firstSeed = flag.Uint64("first-seed", 1, "the seed to start from")
)

// run is one account, and the calls made on it.
type run struct {
	gateway *gateway
	oracle  oracle
	account account
	steps   []step
	prefix  string // of the names of new calls
	// firstFaults holds the first fault against each rule, and the number of calls that led to it.
	firstFaults map[string]finding
}

type finding struct {
	fault
	steps []step
}

func startRun(t *testing.T, p policy, reached map[string]int) *run {
	g := startGateway(t, p)
	return &run{
		prefix: "call", gateway: g, account: g.read(), firstFaults: map[string]finding{},
		oracle: oracle{policy: p, entries: map[string]bool{}, reached: reached},
	}
}

func (r *run) do(c call) outcome {
	createsOrder := []string{"place_order", "close_position", "place_gtt_order", "setup_swing_trade"}
	c.name = cmp.Or(c.name, fmt.Sprint(r.prefix, len(r.steps)))
	if slices.Contains(createsOrder, c.tool) {
		c.ClientOrderID = c.name
	}
	s := step{call: c, before: r.account, after: r.account}
	s.result = r.gateway.perform(c, r.account)
	// Reads are most of the cost. Were a refused order to change anything, the next step would show it.
	if s.result.Code == "" || c.ClientOrderID == "" {
		s.after = r.gateway.read()
	}
	r.account = s.after
	r.steps = append(r.steps, s)
	r.oracle.judge(s)
	r.collectFaults()
	return s.result
}

func (r *run) collectFaults() {
	for _, f := range r.oracle.faults {
		_, known := r.firstFaults[f.rule]
		if !known {
			r.firstFaults[f.rule] = finding{f, r.steps}
		}
	}
	r.oracle.faults = nil
}

const noWayOut = "no way to flat"

// flatten halts the account and closes everything by exits alone.
func (r *run) flatten() {
	r.do(halt())
	r.oracle.count("flattened spreads", len(r.account.options()) > 1)
	for _, working := range r.account.working() {
		r.do(call{tool: "cancel_order", about: working.ClientOrderID})
	}
	for len(r.account.Positions) > 0 {
		if !slices.ContainsFunc(closes(r.account), func(c call) bool { return r.do(c).Status == "filled" }) {
			r.oracle.report(noWayOut, "every close of %+v is refused", r.account.Positions)
			r.collectFaults()
			return
		}
	}
}

// closes lists simple ways to reduce an account: each position, then two to four options together, whole and by a lot.
func closes(a account) (calls []call) {
	for _, direction := range []float64{-1, 1} {
		for _, p := range filter(a.Positions, func(p position) bool { return p.direction() == direction }) {
			calls = append(calls, call{tool: "close_position", arguments: arguments{Symbol: p.Symbol}})
		}
	}
	options := a.options()
	for size := 2; size <= 4; size++ {
		for subset := range uint(1) << len(options) {
			if bits.OnesCount(subset) != size {
				continue
			}
			var whole, oneLot []leg
			for i, p := range options {
				if subset&(1<<i) != 0 {
					whole = append(whole, p.closing(p.Quantity))
					oneLot = append(oneLot, p.closing(lot))
				}
			}
			calls = append(calls, call{tool: "place_order", arguments: arguments{Legs: whole}})
			if !slices.Equal(whole, oneLot) {
				calls = append(calls, call{tool: "place_order", arguments: arguments{Legs: oneLot}})
			}
		}
	}
	return calls
}

// replay makes the calls again on a new account, and reports whether they still break the rule.
func replay(t *testing.T, p policy, steps []step, rule string) (finding, bool) {
	r := startRun(t, p, map[string]int{})
	defer r.gateway.Stop()
	for _, s := range steps {
		r.do(s.call)
	}
	if rule == noWayOut {
		r.prefix = "again"
		r.flatten()
	}
	found, ok := r.firstFaults[rule]
	found.steps = found.steps[:min(len(found.steps), len(steps))]
	return found, ok
}

// shrink leaves out every call that the fault does not need.
func shrink(t *testing.T, p policy, found finding) finding {
	unrefused := filter(found.steps, func(s step) bool { return s.result.Code == "" })
	shorter, ok := replay(t, p, append(unrefused, found.steps[len(found.steps)-1]), found.rule)
	if ok {
		found = shorter
	}
	for _, size := range []int{8, 4, 2, 1, 1} {
		for end := len(found.steps); end >= size; end -= size {
			if end > len(found.steps) {
				continue
			}
			shorter, ok = replay(t, p, slices.Concat(found.steps[:end-size], found.steps[end:]), found.rule)
			if ok {
				found = shorter
			}
		}
	}
	return found
}

func (f finding) String() string {
	var text strings.Builder
	for _, s := range f.steps {
		fmt.Fprintf(&text, "  %s -> %s%s\n", s.call, s.result.Status, s.result.Code)
	}
	return text.String() + f.detail
}

func TestNoLegalCallsGetRoundTheLimits(t *testing.T) {
	count := *seeds
	if testing.Short() {
		count = shortSeeds
	}
	search(t, newAgent, count, required)
}

func TestNoLegalCallsSpendTheCashThatSecuresAPut(t *testing.T) {
	count := *seeds / 2
	if testing.Short() {
		count = 2
	}
	search(t, newPutSeller, count, map[string]int{
		"put secured": 8, "second put secured": 1, "put refused for cash": 3, "refused for a put's cash": 3,
		"purchase beside a secured put": 5,
	})
}

// search runs so many seeds, of which every ten must reach each situation as often as is required.
func search(t *testing.T, newAgent func(seed uint64) *agent, count uint64, required map[string]int) {
	reached := map[string]int{}
	broken := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		hostile := newAgent(seed)
		earlier := reached["calls"]
		r := startRun(t, hostile.policy, reached)
		for range callsPerSeed {
			r.do(hostile.next(r.account))
		}
		r.flatten()
		r.gateway.Stop()
		for _, rule := range slices.Sorted(maps.Keys(r.firstFaults)) {
			broken[rule]++
			if broken[rule] == 1 {
				found := r.firstFaults[rule]
				t.Errorf("%q is broken by seed %d, after %d calls in all, under %+v:\n%s",
					rule, seed, earlier+len(found.steps), hostile.policy, shrink(t, hostile.policy, found))
			}
		}
	}
	t.Logf("seeds that broke each rule: %v\nsituations reached: %v", broken, reached)
	for situation, perTenSeeds := range required {
		least := perTenSeeds * int(count) / 10
		if reached[situation] < least && !testing.Short() {
			t.Errorf("%q was reached %d times, and must be reached %d", situation, reached[situation], least)
		}
	}
	if reached["filled legs"] == 0 || reached["refused"] == 0 {
		t.Error("no spread filled, or nothing was refused")
	}
}

// required is how often ten seeds must reach each situation, so that the search cannot pass by doing nothing.
var required = map[string]int{
	"entry in options": 30, "entry in shares or currency": 10, "entry in stops": 1, "refused": 40,
	"filled legs": 8, "working legs": 1, "spread repeated": 3, "short leg sold after its hedge": 6,
	"hedge swap tried": 5, "hedge swap tried while halted": 1, "flattened spreads": 2,
	"slice accepted": 2, "slice held": 1, "entry with a wider stop": 1, "entry with a second target": 1,
	"exit while halted": 5, "exit: all legs": 4, "exit: shares or currency": 4, "exit: tighter stop": 1,
	"accepted approve_order": 8, "accepted reject_order": 1, "accepted resume_trading": 5,
	"accepted modify_order": 2, "accepted modify_position": 8, "accepted cancel_order": 5,
	"accepted place_gtt_order": 3, "accepted setup_swing_trade": 1, "fill on a move": 2,
}

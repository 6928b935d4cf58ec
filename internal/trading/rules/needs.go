package rules

import (
	"cmp"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// Limits on a set of rules.
const (
	MaxFeeds = 32        // other symbols and timeframes
	MaxBytes = 512 << 20 // on one market
)

// Needs says which bars a set of rules needs, and what evaluating them costs.
type Needs struct {
	// MinBars is the fewest bars on which every part of every rule can have a value.
	MinBars int
	// WarmUp is how many earlier bars the rules need in order not to depend on where the data began.
	WarmUp int
	// BytesPerBar is about the most that an Evaluator holds for the rules, other feeds included.
	BytesPerBar int
	// Unbounded is set if barsSince or valueWhen may read any number of bars back; see NeedsEarlierBars.
	Unbounded bool
	// Others are the other symbols and timeframes that the rules read.
	Others []FeedNeeds

	// windows are those of the indicators that visit their whole window at each bar.
	windows []int
}

// FeedNeeds is what the rules need of another symbol or timeframe, counted in its bars.
type FeedNeeds struct {
	Feed
	Needs
}

// NeedsOf returns the needs of rules that are evaluated together, on bars of a timeframe. It skips nil rules.
func NeedsOf(timeframe api.Timeframe, rules ...*Rule) Needs {
	roots := make([]*node, 0, len(rules))
	for _, rule := range rules {
		if rule != nil {
			roots = append(roots, rule.root)
		}
	}
	return survey(timeframe, roots, false)
}

// surveyor visits each distinct node that is evaluated on one market.
type surveyor struct {
	seen      map[key]bool
	computed  map[[16]byte]bool // indicators, whichever of their series is read
	bits      int               // for each bar
	windows   []int
	feeds     []Feed
	operands  map[Feed][]*node
	unbounded bool // a value may come from any number of bars back
}

// survey works out the needs of nodes. A feed's bars are fetched only once, so they allow for any look-back.
func survey(timeframe api.Timeframe, roots []*node, isFeed bool) (needs Needs) {
	s := surveyor{seen: map[key]bool{}, computed: map[[16]byte]bool{}, operands: map[Feed][]*node{}}
	scratch := 0
	for _, root := range roots {
		needs.MinBars, needs.WarmUp = max(needs.MinBars, root.minBars()), max(needs.WarmUp, root.warmUp(timeframe))
		scratch = max(scratch, s.visit(root))
		if root.isArithmetic() {
			s.bits += 64
		}
	}
	needs.BytesPerBar, needs.Unbounded, needs.windows = s.bits/8+8*scratch+1, s.unbounded, s.windows
	if isFeed && s.unbounded {
		needs.WarmUp += indicators.WholeHistoryBars
	}
	for _, feed := range s.feeds {
		its := survey(cmp.Or(feed.Timeframe, timeframe), s.operands[feed], true)
		const barsAndAlignment = api.PackedBarBytes + 8 + 4
		needs.BytesPerBar += its.BytesPerBar + barsAndAlignment
		needs.Others = append(needs.Others, FeedNeeds{feed, its})
	}
	return needs
}

// visit counts what is kept for a node, and returns how many other columns it has in use at once.
func (s *surveyor) visit(n *node) (scratch int) {
	if n.isCondition {
		s.bits += 4
	} else if n.keep && s.seen[n.key] {
		return 0
	}
	if n.keep && !s.computed[n.key.hash] {
		s.countKept(n)
	}
	s.seen[n.key] = n.keep
	if n.op == opFeed {
		if s.operands[n.feed] == nil {
			s.feeds = append(s.feeds, n.feed)
		}
		s.operands[n.feed] = append(s.operands[n.feed], n.operands[0])
		return 0
	}
	s.unbounded = s.unbounded || n.op == opBarsSince || n.op == opValueWhen
	held := 0
	for _, operand := range n.operands {
		scratch = max(scratch, held+s.visit(operand))
		switch {
		case operand.isCondition || operand.keep || operand.op == opPrice:
		case n.readsPosition && operand.op != opConstant: // Bind keeps it
			s.bits += 64
		default:
			held++
		}
	}
	if n.op >= opHighest {
		held += 2 // an indicator or a window takes about three columns to make
	}
	if n.isCondition || n.op == opPrice {
		return max(scratch, held)
	}
	return max(scratch, held+1)
}

func (s *surveyor) countKept(n *node) {
	if n.indicator.Definition == nil {
		s.bits += 64
		return
	}
	s.computed[n.key.hash] = true
	if n.op == opIndicator {
		s.bits += 64 * max(1, len(n.indicator.Fields))
	}
	if window := n.indicator.StepsPerBar(); window > 1 {
		s.windows = append(s.windows, window)
	}
}

// Merge makes the needs cover another set of rules too, which is evaluated at another time, as in a sweep.
func (n *Needs) Merge(other Needs) {
	n.MinBars, n.WarmUp = max(n.MinBars, other.MinBars), max(n.WarmUp, other.WarmUp)
	n.BytesPerBar, n.Unbounded = max(n.BytesPerBar, other.BytesPerBar), n.Unbounded || other.Unbounded
	if other.steps(api.MaxWindow) > n.steps(api.MaxWindow) {
		n.windows = other.windows
	}
	for _, its := range other.Others {
		i := slices.IndexFunc(n.Others, func(ours FeedNeeds) bool { return ours.Feed == its.Feed })
		if i < 0 {
			i, n.Others = len(n.Others), append(n.Others, FeedNeeds{Feed: its.Feed})
		}
		n.Others[i].Merge(its.Needs)
	}
}

func (n *Needs) steps(bars int) (steps int64) {
	for _, window := range n.windows {
		steps += int64(bars) * int64(min(window, bars))
	}
	return steps
}

func (n *Needs) feeds() int {
	count := len(n.Others)
	for i := range n.Others {
		count += n.Others[i].feeds()
	}
	return count
}

// FeedBars is about how many bars of other feeds a market of that many bars needs, with no more than maxBars of each.
func (n *Needs) FeedBars(bars, maxBars int) (total int) {
	for _, other := range n.Others {
		its := min(bars+other.WarmUp, maxBars)
		total += its + other.FeedBars(its, maxBars)
	}
	return total
}

// FeedBytes is about the memory that the other feeds of a market of that many bars take, as they are fetched and in
// warming up, if no more than maxBars of each are fetched.
func (n *Needs) FeedBytes(bars, maxBars int) (bytes int64) {
	for _, other := range n.Others {
		its := min(bars+other.WarmUp, maxBars)
		bytes += int64(its)*int64(api.BarCopies*api.PackedBarBytes+other.BytesPerBar) + other.FeedBytes(its, maxBars)
	}
	return bytes
}

// Check refuses rules that would take too much work or memory on a market of that many bars.
func (n *Needs) Check(bars int) error {
	switch {
	case n.feeds() > MaxFeeds:
		return api.Errorf(api.TooLarge, "the indicators read %d other symbols and timeframes, above the limit of %d",
			n.feeds(), MaxFeeds).At("indicators")
	case int64(bars)*int64(n.BytesPerBar) > MaxBytes:
		return api.Errorf(api.TooLarge, "the rules and indicators would take %d MiB on %d bars, above the limit of "+
			"%d MiB; use fewer of either", int64(bars)*int64(n.BytesPerBar)>>20, bars, MaxBytes>>20).At("indicators")
	case n.steps(bars) > api.MaxWindowSteps:
		return api.Errorf(api.TooLarge, "too much work: an indicator reads its whole window at each bar, and bars × "+
			"window is above the limit of %d; use a shorter window or fewer bars", api.MaxWindowSteps).
			At("indicators")
	}
	return nil
}

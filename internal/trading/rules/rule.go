package rules

// Limits on one rule.
const (
	MaxLength = 2000 // bytes
	MaxDepth  = 50
	// MaxOperations counts names, numbers and operators, with those in the source of each indicator that is named.
	MaxOperations = 4000
)

// Rule is a parsed condition or number. It is safe for concurrent use.
type Rule struct {
	root   *node
	inputs []*node // the prices, indicators and other values that it names
	inline []*Output
	uses   map[string]bool // the params and outputs that it reads, directly or not
}

// Key is the same for rules that have the same value on the same bars.
func (r *Rule) Key() string { return string(r.root.key.hash[:]) + string(rune(r.root.key.column)) }

// ReadsPosition reports whether the rule names a part of PositionState. Such a rule is evaluated through Bind.
func (r *Rule) ReadsPosition() bool { return r.root.readsPosition }

// Reads reports whether the rule depends on the declared indicator or the param of that name.
func (r *Rule) Reads(name string) bool { return r.uses[name] }

// Inline lists the indicators that the rule calls, each named as it was written.
func (r *Rule) Inline() []*Output { return r.inline }

// MinBars is the fewest bars on which every part of the rule can have a value.
func (r *Rule) MinBars() int { return r.root.minBars() }

// Package alerts keeps alerts on prices and rules, and checks them.
//
// Any process on a state directory may set, delete and list them. The one that holds the lease checks them, and
// stores each firing together with its event. Times in a state are Unix seconds.
package alerts

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/rules"
)

// maxWarmUp is the most bars before the first new one that a rule is given.
const maxWarmUp = 10_000

// definition is what set_alert was asked for. Its JSON is stored.
type definition struct {
	Name    string   `json:"name"`
	Symbols []string `json:"symbols,omitempty"`
	PortID  string   `json:"portID,omitempty"`
	api.AlertCondition
	Repeat  bool      `json:"repeat,omitempty"`
	Note    string    `json:"note,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	SetAt   time.Time `json:"setAt"`
	// DataDir is the folder of bar files that the process which set it had, if any.
	DataDir string `json:"dataDir,omitempty"`
}

func (d *definition) hasExpired(at time.Time) bool { return !d.Expires.IsZero() && at.After(d.Expires) }

// state is how an alert stands for one symbol. Its JSON is stored.
type state struct {
	// Symbol is empty in the state of the whole alert, which has only Problem, Reported and ReportedAt.
	Symbol string `json:"symbol,omitempty"`
	// CheckedAt is 0 until the first check, which only notes whether the condition holds.
	CheckedAt int64 `json:"checkedAt,omitempty"`
	Holds     bool  `json:"holds,omitempty"`
	// Bar is the start of the last bar that was judged, and Price its close or the last price.
	Bar    int64   `json:"bar,omitempty"`
	Price  float64 `json:"price,omitempty"`
	Source string  `json:"source,omitempty"`

	FiredCount int   `json:"firedCount,omitempty"`
	FiredAt    int64 `json:"firedAt,omitempty"`
	// Done is set once it can never fire again.
	Done    bool   `json:"done,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Reported is set from an event about a problem, at ReportedAt, until every symbol can be checked again.
	Reported   bool  `json:"reported,omitempty"`
	ReportedAt int64 `json:"reportedAt,omitempty"`

	Prices priceState `json:"prices,omitzero"`
	Scales *scales    `json:"scales,omitempty"`
}

// noteSource records the feed that answered, and its spelling of the symbol.
func (s *state) noteSource(source, symbol string) {
	s.Source = source
	if stateKey(symbol) == stateKey(s.Symbol) {
		s.Symbol = symbol
	}
}

// firing is one moment at which a condition became true.
type firing struct {
	price float64
	// at is the time of the price or the start of its bar. knownAt is when it could first have been seen.
	at      int64
	knownAt time.Time
	// what completes a sentence that starts with the symbol.
	what string
}

// fire records a firing in a state, and returns its event unless the alert has ended.
func (d *definition) fire(s *state, f firing, now time.Time) []api.Event {
	if s.Done || d.hasExpired(f.knownAt) {
		return nil
	}
	s.FiredCount++
	s.FiredAt, s.Done = now.Unix(), !d.Repeat
	event := d.event(s.Symbol, s.Symbol+" "+f.what)
	event.Price, event.PriceTime, event.Source = new(decimalOf(f.price)), time.Unix(f.at, 0).UTC(), s.Source
	return []api.Event{event}
}

func (d *definition) event(symbol, sentence string) api.Event {
	message := fmt.Sprintf("%q: %s", d.Name, sentence)
	if d.Note != "" {
		message += " Note: " + d.Note
	}
	return api.Event{Type: api.AlertEvent, Name: d.Name, Symbol: symbol, Note: d.Note, Message: message}
}

// compiledRule is a parsed rule, with the bars that it needs.
type compiledRule struct {
	*rules.Rule
	needs rules.Needs
}

func compile(condition *api.AlertCondition) (*compiledRule, error) {
	params := map[string]float64{}
	for _, param := range condition.Params {
		params[param.Name] = param.Value
	}
	scope, err := rules.NewScope(rules.Declarations{
		Indicators: condition.Indicators, Params: params, Timeframe: condition.Timeframe,
	})
	if err != nil {
		return nil, err
	}
	rule, err := scope.Condition("rule", condition.Rule)
	if err != nil {
		return nil, err
	}
	needs := rules.NeedsOf(condition.Timeframe, rule)
	if needs.MinBars > maxWarmUp {
		return nil, api.Errorf(api.TooLarge, "the rule needs %d bars, above an alert's limit of %d; "+
			"use shorter lengths or a longer timeframe", needs.MinBars, maxWarmUp).At("rule")
	}
	compiled := &compiledRule{rule, needs}
	return compiled, needs.Check(compiled.warmUp())
}

func (r *compiledRule) warmUp() int { return min(max(r.needs.WarmUp, r.needs.MinBars)+1, maxWarmUp) }

// stateKey is the form in which a symbol is compared and stored.
func stateKey(symbol string) string { return strings.ToUpper(symbol) }

// level is a price alert's level as it was set.
func (d *definition) level() float64 { return cmp.Or(d.Above, d.Below).InexactFloat64() }

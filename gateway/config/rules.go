package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/internal/trading/risk"
)

// Rules are all that a config says about which orders an account takes and, on paper, what they cost.
// They hold no secret. Their JSON is a stored format.
type Rules struct {
	Policy Policy `json:"policy"`
	// Paper and Instruments are set for a paper account only.
	Paper       *Paper                         `json:"paper,omitempty"`
	Instruments map[string]marketdata.Override `json:"instruments,omitempty"`
}

// Rules returns those of one of the config's accounts.
func (c *Config) Rules(account Account) Rules {
	rules := Rules{Policy: account.Policy}
	if paper, ok := account.Driver.(*Paper); ok {
		rules.Paper = paper
		rules.Instruments = c.Instruments
		// Paper is never live, so the defaults that depend on that are known.
		rules.Policy.Approval = cmp.Or(rules.Policy.Approval, &risk.Approval{Never: true})
		rules.Policy.Limits.RequireStop = cmp.Or(rules.Policy.Limits.RequireStop, new(false))
	}
	return rules
}

// Stricter returns the stricter value of each setting. Where neither is, as with a currency, it keeps r's.
func (r Rules) Stricter(other Rules) Rules {
	r.Policy.Live = r.Policy.Live && other.Policy.Live
	r.Policy.Approval = stricterApproval(r.Policy.Approval, other.Policy.Approval)
	r.Policy.ApprovalMinutes = min(r.Policy.ApprovalMinutes, other.Policy.ApprovalMinutes)
	r.Policy.Limits = stricterLimits(r.Policy.Limits, other.Policy.Limits)
	if r.Paper == nil || other.Paper == nil {
		return r
	}
	r.Paper = new(*r.Paper)
	r.Paper.CommissionPct = decimal.Max(r.Paper.CommissionPct, other.Paper.CommissionPct)
	r.Paper.CommissionPerOrder = decimal.Max(r.Paper.CommissionPerOrder, other.Paper.CommissionPerOrder)
	r.Paper.SlippagePct = decimal.Max(r.Paper.SlippagePct, other.Paper.SlippagePct)
	r.Instruments = maps.Clone(r.Instruments)
	for symbol, terms := range r.Instruments {
		// A term that is left out is the feed's, which may be higher or lower.
		theirs := other.Instruments[symbol]
		if terms.Leverage != nil && theirs.Leverage != nil {
			terms.Leverage = new(decimal.Min(*terms.Leverage, *theirs.Leverage))
		}
		if terms.Spread != nil && theirs.Spread != nil {
			terms.Spread = new(decimal.Max(*terms.Spread, *theirs.Spread))
		}
		r.Instruments[symbol] = terms
	}
	return r
}

func stricterApproval(a, b *risk.Approval) *risk.Approval {
	switch {
	case a != nil && a.Never:
		return b
	case b != nil && b.Never, a == nil && b == nil:
		return a
	case a == nil || b == nil: // the default asks always on a live account, and never on another
		return &risk.Approval{Above: cmp.Or(a, b).Above, AlwaysIfLive: true}
	}
	return &risk.Approval{Above: decimal.Min(a.Above, b.Above), AlwaysIfLive: a.AlwaysIfLive || b.AlwaysIfLive}
}

func stricterLimits(l, other risk.Limits) risk.Limits {
	l.MaxRiskPct = decimal.Min(l.MaxRiskPct, other.MaxRiskPct)
	l.MaxPositionPct = decimal.Min(l.MaxPositionPct, other.MaxPositionPct)
	l.MaxDailyLossPct = decimal.Min(l.MaxDailyLossPct, other.MaxDailyLossPct)
	l.MaxWeeklyLossPct = decimal.Min(l.MaxWeeklyLossPct, other.MaxWeeklyLossPct)
	l.MaxMonthlyLossPct = decimal.Min(l.MaxMonthlyLossPct, other.MaxMonthlyLossPct)
	l.PriceCollarPct = decimal.Min(l.PriceCollarPct, other.PriceCollarPct)
	l.MaxOpenPositions = min(l.MaxOpenPositions, other.MaxOpenPositions)
	l.MaxOrdersPerMinute = min(l.MaxOrdersPerMinute, other.MaxOrdersPerMinute)
	l.MaxQuoteAgeSeconds = min(l.MaxQuoteAgeSeconds, other.MaxQuoteAgeSeconds)
	l.CooldownMinutes = max(l.CooldownMinutes, other.CooldownMinutes)
	l.AllowNakedOptions = l.AllowNakedOptions && other.AllowNakedOptions
	l.DenySymbols = slices.Concat(l.DenySymbols, other.DenySymbols)
	// The default, which is true on a live account, lies between false and true.
	if l.RequireStop != nil && !*l.RequireStop || other.RequireStop != nil && *other.RequireStop {
		l.RequireStop = other.RequireStop
	}
	if l.MaxOrderValue == nil || other.MaxOrderValue != nil && other.MaxOrderValue.LessThan(*l.MaxOrderValue) {
		l.MaxOrderValue = other.MaxOrderValue
	}
	if l.AllowSymbols == nil {
		l.AllowSymbols = other.AllowSymbols
	} else if other.AllowSymbols != nil {
		l.AllowSymbols = slices.DeleteFunc(slices.Clone(l.AllowSymbols), func(symbol string) bool {
			return !slices.Contains(other.AllowSymbols, symbol)
		})
	}
	return l
}

// Change is a setting that has another value in a second set of rules.
type Change struct{ Setting, From, To string }

// ChangesTo lists the settings that differ, by name. Opening cash and currency are left out, as they count only once.
func (r Rules) ChangesTo(other Rules) (changes []Change) {
	from, to := r.values(), other.values()
	all := maps.Clone(from)
	maps.Copy(all, to)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if from[name] != to[name] {
			changes = append(changes, Change{name, cmp.Or(from[name], "unset"), cmp.Or(to[name], "unset")})
		}
	}
	return changes
}

// values gives each setting that is set as text, which is the same for values that mean the same.
func (r Rules) values() map[string]string {
	limits := r.Policy.Limits
	values := fieldValues("", limits)
	values["denySymbols"] = symbolSet(limits.DenySymbols)
	if limits.AllowSymbols != nil {
		values["allowSymbols"] = symbolSet(limits.AllowSymbols)
	}
	values["live"] = fmt.Sprint(r.Policy.Live)
	values["approval"] = describeApproval(r.Policy.Approval)
	values["approvalMinutes"] = fmt.Sprint(r.Policy.ApprovalMinutes)
	values["correctMode"] = string(r.Policy.CorrectMode)
	if r.Paper != nil {
		maps.Copy(values, fieldValues("", r.Paper))
		delete(values, "cash")
		delete(values, "currency")
	}
	for symbol, terms := range r.Instruments {
		maps.Copy(values, fieldValues("instruments."+symbol+".", terms))
	}
	return values
}

// fieldValues gives a struct's fields that are not nil, by their JSON names, which are also the config's keys.
func fieldValues[Struct any](prefix string, fields Struct) map[string]string {
	var members map[string]json.RawMessage
	encoded, err := json.Marshal(fields)
	if err == nil {
		err = json.Unmarshal(encoded, &members)
	}
	if err != nil {
		panic(err) // the structs hold only decimals, integers, flags and text
	}
	values := map[string]string{}
	for name, member := range members {
		if text := string(member); text != "null" {
			values[prefix+name] = strings.Trim(text, `"`)
		}
	}
	return values
}

func symbolSet(symbols []string) string {
	return "[" + strings.Join(slices.Compact(slices.Sorted(slices.Values(symbols))), ", ") + "]"
}

func describeApproval(a *risk.Approval) string {
	switch {
	case a == nil:
		return ""
	case a.Never:
		return "never"
	case a.Above.IsZero():
		return "always"
	case a.AlwaysIfLive:
		return a.Above.String() + " (always if live)"
	}
	return a.Above.String()
}

func brokerMode(target *api.Mode) setting {
	return scalar(target, "practice or live", func(text string) (api.Mode, bool) {
		mode := api.Mode(strings.ToLower(text))
		return mode, mode == api.Practice || mode == api.Live
	})
}

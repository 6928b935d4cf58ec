package config

import (
	"strings"

	"github.com/tickside/tickside/api"
)

// Policy is what the desk enforces on one account. Its JSON is a stored format.
type Policy struct {
	// Live allows orders on an account of real money.
	Live   bool   `json:"live"`
	Limits Limits `json:"limits"`
	// Approval, if nil, is always for a live account and never for any other.
	Approval *Approval `json:"approval"`
	// ApprovalMinutes is how long an order waits for approval.
	ApprovalMinutes int `json:"approvalMinutes"`
	// CorrectMode, if set, is the mode that the ledger takes when the same account at the broker turns out to have it.
	CorrectMode api.Mode `json:"correctMode"`
}

// Approval says which entries wait for an operator.
type Approval struct {
	Never bool `json:"never"`
	// Above is the order value, in the account's currency, above which to ask; 0 is always.
	Above api.Decimal `json:"above"`
	// AlwaysIfLive is set where one config gives a value and another leaves the default.
	AlwaysIfLive bool `json:"alwaysIfLive"`
}

// DefaultPolicy returns the policy of an account that sets nothing.
func DefaultPolicy() Policy { return Policy{Limits: DefaultLimits(), ApprovalMinutes: 15} }

func (p *Policy) settings() settings {
	return settings{
		"live":            boolean(&p.Live),
		"approval":        optional(&p.Approval, approval),
		"approvalMinutes": whole(&p.ApprovalMinutes, 1, yearMinutes),
		"correctMode":     brokerMode(&p.CorrectMode),
		"limits":          p.Limits.settings().read,
	}
}

func approval(target *Approval) setting {
	return scalar(target, "always, never, or the order value above which to ask", func(text string) (Approval, bool) {
		switch strings.ToLower(text) {
		case "always":
			return Approval{}, true
		case "never":
			return Approval{Never: true}, true
		}
		above, ok := parseNumber(text)
		return Approval{Above: above}, ok
	})
}

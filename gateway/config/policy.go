package config

import (
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/risk"
)

// Policy is what the desk enforces on one account. Its JSON is a stored format.
type Policy struct {
	// Live allows orders on an account of real money.
	Live   bool        `json:"live"`
	Limits risk.Limits `json:"limits"`
	// Approval, if nil, is always for a live account and never for any other.
	Approval *risk.Approval `json:"approval"`
	// ApprovalMinutes is how long an order waits for approval.
	ApprovalMinutes int `json:"approvalMinutes"`
	// CorrectMode, if set, is the mode that the ledger takes when the same account at the broker turns out to have it.
	CorrectMode api.Mode `json:"correctMode"`
}

// DefaultPolicy returns the policy of an account that sets nothing.
func DefaultPolicy() Policy { return Policy{Limits: risk.DefaultLimits(), ApprovalMinutes: 15} }

func (p *Policy) settings() settings {
	return settings{
		"live":            boolean(&p.Live),
		"approval":        optional(&p.Approval, approval),
		"approvalMinutes": whole(&p.ApprovalMinutes, 1, yearMinutes),
		"correctMode":     brokerMode(&p.CorrectMode),
		"limits":          limitSettings(&p.Limits).read,
	}
}

func approval(target *risk.Approval) setting {
	return scalar(target, "always, never, or the order value above which to ask",
		func(text string) (risk.Approval, bool) {
			switch strings.ToLower(text) {
			case "always":
				return risk.Approval{}, true
			case "never":
				return risk.Approval{Never: true}, true
			}
			above, ok := parseNumber(text)
			return risk.Approval{Above: above}, ok
		})
}

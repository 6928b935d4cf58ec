package desk

import (
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// entryBlocks are the reasons for which anything that adds risk is refused now.
func (s *session) entryBlocks() (blocks risk.Violations) {
	if s.enforced.EntriesOff && s.Policy.Live && s.Broker.Mode() == api.Live {
		blocks.Add("live", "another config for this account lacks live: true, so entries are refused; exits still work")
	}
	if s.State.Halt != "" {
		blocks.Add("halt", "trading is halted (%s); exits still work, and an operator can run resume_trading",
			s.State.Halt)
	}
	s.losses.Check(&blocks)
	if cause := s.losses.WhyUnknown(); cause != "" {
		blocks.Add("lossUnknown", "the loss limits cannot be checked, as %s", cause)
	}
	// An approval, or a trigger that fires, was counted when it was asked for.
	recent, limit := s.RecentEntries(), s.Policy.Limits.MaxOrdersPerMinute
	if recent >= limit && !s.approved && !s.strategy.OnBars {
		blocks.Add("maxOrdersPerMinute", "there have been %d entries in the last minute, and the limit is %d",
			recent, limit)
	}
	return blocks
}

func (s *session) isStale(market broker.InstrumentQuote) bool {
	return s.Policy.Limits.IsStale(risk.Market(market), s.Now())
}

// riskRejection sums up every violation in one message.
func riskRejection(violations []api.Violation) string {
	return "refused, and nothing was sent. " + joinViolations(violations)
}

func joinViolations(violations []api.Violation) string {
	parts := make([]string, len(violations))
	for i, violation := range violations {
		parts[i] = violation.Rule + ": " + violation.Message
	}
	return strings.Join(parts, ". ")
}

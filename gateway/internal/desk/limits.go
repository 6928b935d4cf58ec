package desk

import (
	"maps"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// entryBlocks are the reasons for which anything that adds risk is refused now.
func (s *session) entryBlocks() (blocks risk.Violations) {
	s.checkLiveEverywhere(&blocks)
	if s.state.Halt != "" {
		blocks.Add("halt", "trading is halted (%s); exits still work, and an operator can run resume_trading",
			s.state.Halt)
	}
	s.checkLosses(&blocks)
	if cause := s.lossUnknown(); cause != "" {
		blocks.Add("lossUnknown", "the loss limits cannot be checked, as %s", cause)
	}
	// An approval, or a trigger that fires, was counted when it was asked for.
	if recent, limit := s.recentEntries(), s.Policy.Limits.MaxOrdersPerMinute; recent >= limit && !s.approved {
		blocks.Add("maxOrdersPerMinute", "there have been %d entries in the last minute, and the limit is %d",
			recent, limit)
	}
	return blocks
}

// lossUnknown says why the account's loss cannot be told, or "".
func (s *session) lossUnknown() string {
	if s.unbooked != nil {
		return "the broker's fills cannot be read: " + api.AsError(s.unbooked).Message
	}
	if stale := s.positionWhere(func(held *broker.Position) bool { return held.PriceProblem != "" }); stale != nil {
		return "the position in " + stale.Symbol + " has no price: " + stale.PriceProblem
	}
	return ""
}

func (s *session) recentEntries() (count int) {
	oldest := s.now().Unix() - api.Minute
	for second, entries := range s.state.Entries {
		if second >= oldest {
			count += entries
		}
	}
	return count
}

func (s *session) countEntry() {
	now := s.now().Unix()
	if s.state.Entries == nil {
		s.state.Entries = map[int64]int{}
	}
	maps.DeleteFunc(s.state.Entries, func(second int64, _ int) bool { return second < now-api.Minute })
	s.state.Entries[now]++
}

func (s *session) isOld(market broker.Market) bool {
	return s.Policy.Limits.IsStale(risk.Market(market), s.now())
}

// riskRejection sums up every violation in one message.
func riskRejection(violations []api.Violation) string {
	parts := make([]string, len(violations))
	for i, violation := range violations {
		parts[i] = violation.Rule + ": " + violation.Message
	}
	return "refused, and nothing was sent. " + strings.Join(parts, ". ")
}

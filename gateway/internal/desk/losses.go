package desk

import (
	"context"
	"log/slog"
	"maps"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

func (s *session) lossLimits() risk.LossLimits {
	limits := s.Policy.Limits
	return risk.LossLimits{limits.MaxDailyLossPct, limits.MaxWeeklyLossPct, limits.MaxMonthlyLossPct}
}

// shareLossLimits comes before a read of the account, in which a broker that keeps the losses may fill orders.
func (s *session) shareLossLimits() {
	if keeper, ok := s.Broker.(broker.LossKeeper); ok {
		keeper.LimitLosses(s.lossLimits(), s.state.Breaches)
	}
}

// losses is the broker's own measure if it keeps one, and otherwise the desk's.
func (s *session) losses() broker.Losses {
	if s.book.Losses != nil {
		return *s.book.Losses
	}
	standing := risk.Standing{Equity: s.book.Equity, Profit: s.state.RealisedTotal}
	for _, held := range s.holdings() {
		standing.Profit = standing.Profit.Add(held.profit)
	}
	return broker.Losses{Periods: s.state.LossPeriods, Standing: standing, Now: s.now(), LastLossAt: s.state.LastLossAt}
}

// enforceLosses latches each limit that is reached until its period ends, so a bounce does not reopen trading.
func (s *session) enforceLosses() error {
	if s.unread != nil {
		return nil //nolint:nilerr // kept in s.unread
	}
	if s.book.Losses == nil {
		if err := s.measureLosses(); err != nil || !s.state.LossPeriods.Started() {
			return err
		}
	}
	losses := s.losses()
	for i, rule := range risk.LossRules {
		period := losses.Periods[i]
		if _, noted := s.state.Breaches[rule]; period.Reached && !noted {
			s.noteOwn("lossLimit", "", rule+" reached, at "+period.LossPct(losses.Standing).StringFixed(2)+"%")
			slog.Warn("loss limit reached", "account", s.Key, "rule", rule)
		}
	}
	s.state.Breaches = losses.Periods.Breaches()
	return nil
}

// measureLosses brings the desk's own periods up to date. Without the fills, no period can begin.
func (s *session) measureLosses() error {
	periods := &s.state.LossPeriods
	if s.unbooked == nil {
		if err := s.beginLossPeriods(); err != nil {
			return err
		}
		s.rememberOpenProfit()
	}
	if periods.Started() {
		periods.Check(s.lossLimits(), s.losses().Standing)
	}
	return nil
}

// clearBreaches lifts each limit whose loss is back under it. The losses themselves stay.
func (s *session) clearBreaches() error {
	// A loss that cannot be seen is not known to have passed.
	if s.unread != nil || s.lossUnknown() != "" || len(s.state.Breaches) == 0 {
		return nil //nolint:nilerr // kept in s.unread
	}
	s.state.LossPeriods.SetBreaches(nil, s.now())
	if keeper, ok := s.Broker.(broker.LossKeeper); ok {
		_, err := ask(s, func(ctx context.Context) (struct{}, error) { return struct{}{}, keeper.ClearBreaches(ctx) })
		if err != nil {
			return err
		}
		s.readBook()
	}
	return s.enforceLosses()
}

// checkLosses applies the loss limits and the cooldown to an entry.
func (s *session) checkLosses(blocks *risk.Violations) {
	losses, limits := s.losses(), s.lossLimits()
	until := func(end time.Time, idle string) string {
		if losses.OnBars {
			return "a bar of " + end.Format(time.RFC3339) + " or later arrives, or " + idle + " passes with no new bar"
		}
		return end.Format(time.RFC3339)
	}
	for i, rule := range risk.LossRules {
		if end, reached := s.state.Breaches[rule]; reached {
			blocks.Add(rule, "the loss limit of %s%% was reached, so entries are refused until %s; exits still work",
				limits[i], until(end, "a whole period"))
		}
	}
	minutes := s.Policy.Limits.CooldownMinutes
	if end := losses.LastLossAt.Add(time.Duration(minutes) * time.Minute); minutes > 0 && losses.Now.Before(end) {
		blocks.Add("cooldownMinutes", "entries pause for %d minutes after a loss, until %s", minutes, until(end, "that long"))
	}
}

// lossUse reports each loss limit for system_status.
func (s *session) lossUse() (uses []api.LimitUse) {
	losses := s.losses()
	for i, limit := range s.lossLimits() {
		use := api.LimitUse{Rule: risk.LossRules[i], Limit: limit}
		if s.unread == nil && losses.Periods.Started() {
			use.Used = new(losses.Periods[i].LossPct(losses.Standing).Round(2))
		}
		uses = append(uses, use)
	}
	return uses
}

// addRealised counts a fill or a charge towards the desk's own measure.
func (s *session) addRealised(fill broker.Fill) {
	if s.book.Losses != nil {
		return
	}
	if fill.RealizedPnl.IsNegative() && fill.Time.After(s.state.LastLossAt) {
		s.state.LastLossAt = fill.Time.UTC()
	}
	if s.state.Realised == nil {
		s.state.Realised = map[string]api.Decimal{}
	}
	date, net := fill.Time.UTC().Format(time.DateOnly), fill.RealizedPnl.Sub(fill.Commission)
	s.state.Realised[date], s.state.RealisedTotal = s.state.Realised[date].Add(net), s.state.RealisedTotal.Add(net)
	oldest := s.now().Add(-broker.FillHistory).Format(time.DateOnly)
	maps.DeleteFunc(s.state.Realised, func(date string, _ api.Decimal) bool { return date < oldest })
	if !s.state.LossPeriods.Started() {
		return
	}
	// One that is reported late belongs to an earlier period, unless this one began with its profit still open.
	if fill.IsCharge() || s.state.OpenProfits[symbolKey(fill.Symbol)].Quantity.IsZero() {
		s.state.LossPeriods.Exclude(net, fill.Time)
	}
	if !fill.IsCharge() {
		s.addToOpenProfit(fill)
	}
}

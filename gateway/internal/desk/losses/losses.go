// Package losses measures an account's loss in each period, and applies the loss limits.
package losses

import (
	"context"
	"log/slog"
	"maps"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/internal/trading/risk"
)

// Meter measures the losses of one account.
type Meter struct{ *reconcile.Account }

// current is the broker's own measure if it keeps one, and otherwise the desk's.
func (m *Meter) current() broker.Losses {
	if m.Snapshot.Losses != nil {
		return *m.Snapshot.Losses
	}
	standing := risk.Standing{Equity: m.Snapshot.Equity, Profit: m.State.RealisedTotal}
	for _, held := range m.holdings() {
		standing.Profit = standing.Profit.Add(held.profit)
	}
	return broker.Losses{Periods: m.State.LossPeriods, Standing: standing, Now: m.Now(), LastLossAt: m.State.LastLossAt}
}

// Enforce latches each limit that is reached until its period ends, so a bounce does not reopen trading.
func (m *Meter) Enforce() error {
	if m.AccountErr != nil {
		return nil //nolint:nilerr // kept in m.unread
	}
	if m.Snapshot.Losses == nil {
		if err := m.measureLosses(); err != nil || !m.State.LossPeriods.Started() {
			return err
		}
	}
	losses := m.current()
	for i, rule := range risk.LossRules {
		period := losses.Periods[i]
		if _, noted := m.State.Breaches[rule]; period.Reached && !noted {
			m.AuditOwn("lossLimit", "", rule+" reached, at "+period.LossPct(losses.Standing).StringFixed(2)+"%")
			m.Emit(api.Event{Type: api.HaltEvent, Message: "A loss limit was reached; exits still work.", Reason: rule})
			slog.Warn("loss limit reached", "account", m.Key, "rule", rule)
		}
	}
	wasBreached := len(m.State.Breaches) > 0
	m.State.Breaches = losses.Periods.Breaches()
	if wasBreached && m.HaltReason() == "" {
		m.Emit(api.Event{Type: api.ResumeEvent, Message: "The loss limits allow entries again."})
	}
	return nil
}

// measureLosses brings the desk's own periods up to date. Without the fills, no period can begin.
func (m *Meter) measureLosses() error {
	periods := &m.State.LossPeriods
	if m.FillsErr == nil {
		if err := m.beginLossPeriods(); err != nil {
			return err
		}
		m.rememberOpenProfit()
	}
	if periods.Started() {
		periods.Check(m.LossLimits(), m.current().Standing)
	}
	return nil
}

// ClearBreaches lifts each limit whose loss is back under it. The losses themselves stay.
func (m *Meter) ClearBreaches() error {
	// A loss that cannot be seen is not known to have passed.
	if m.AccountErr != nil || m.WhyUnknown() != "" || len(m.State.Breaches) == 0 {
		return nil //nolint:nilerr // kept in m.unread
	}
	m.State.LossPeriods.SetBreaches(nil, m.Now())
	if keeper, ok := m.Broker.(broker.LossKeeper); ok {
		_, err := reconcile.Read(m.Account, func(ctx context.Context) (struct{}, error) {
			return struct{}{}, keeper.ClearBreaches(ctx)
		})
		if err != nil {
			return err
		}
		m.ReadAccount()
	}
	return m.Enforce()
}

// Check applies the loss limits and the cooldown to an entry.
func (m *Meter) Check(blocks *risk.Violations) {
	losses, limits := m.current(), m.LossLimits()
	until := func(end time.Time, idle string) string {
		if losses.OnBars {
			return "a bar of " + end.Format(time.RFC3339) + " or later arrives, or " + idle + " passes with no new bar"
		}
		return end.Format(time.RFC3339)
	}
	for i, rule := range risk.LossRules {
		if end, reached := m.State.Breaches[rule]; reached {
			blocks.Add(rule, "the loss limit of %s%% was reached, so entries are refused until %s; exits still work",
				limits[i], until(end, "a whole period"))
		}
	}
	minutes := m.Policy.Limits.CooldownMinutes
	if end := losses.LastLossAt.Add(time.Duration(minutes) * time.Minute); minutes > 0 && losses.Now.Before(end) {
		blocks.Add("cooldownMinutes", "entries pause for %d minutes after a loss, until %s",
			minutes, until(end, "that long"))
	}
}

// Usage reports each loss limit for system_status.
func (m *Meter) Usage() (uses []api.LimitUse) {
	losses := m.current()
	for i, limit := range m.LossLimits() {
		use := api.LimitUse{Rule: risk.LossRules[i], Limit: limit}
		if m.AccountErr == nil && losses.Periods.Started() {
			use.Used = new(losses.Periods[i].LossPct(losses.Standing).Round(2))
		}
		uses = append(uses, use)
	}
	return uses
}

// AddFill counts a fill or a charge towards the desk's own measure.
func (m *Meter) AddFill(fill broker.Fill) {
	if m.Snapshot.Losses != nil {
		return
	}
	if fill.RealizedPnl.IsNegative() && fill.Time.After(m.State.LastLossAt) {
		m.State.LastLossAt = fill.Time.UTC()
	}
	if m.State.Realised == nil {
		m.State.Realised = map[string]api.Decimal{}
	}
	date, net := fill.Time.UTC().Format(time.DateOnly), fill.RealizedPnl.Sub(fill.Commission)
	m.State.Realised[date], m.State.RealisedTotal = m.State.Realised[date].Add(net), m.State.RealisedTotal.Add(net)
	oldest := m.Now().Add(-broker.FillHistory).Format(time.DateOnly)
	maps.DeleteFunc(m.State.Realised, func(date string, _ api.Decimal) bool { return date < oldest })
	if !m.State.LossPeriods.Started() {
		return
	}
	// One that is reported late belongs to an earlier period, unless this one began with its profit still open.
	if fill.IsCharge() || m.State.OpenProfits[symbolKey(fill.Symbol)].Quantity.IsZero() {
		m.State.LossPeriods.Exclude(net, fill.Time)
	}
	if !fill.IsCharge() {
		m.addToOpenProfit(fill)
	}
}

// WhyUnknown says why the account's loss cannot be told, or "".
func (m *Meter) WhyUnknown() string {
	if m.FillsErr != nil {
		return "the broker's fills cannot be read: " + api.AsError(m.FillsErr).Message
	}
	stale := m.PositionWhere(func(held *broker.Position) bool { return held.PriceProblem != "" && !held.Unquoted })
	if stale != nil {
		return "the position in " + stale.Symbol + " has no price: " + stale.PriceProblem
	}
	for _, held := range m.Snapshot.Positions {
		if unchecked := m.State.History(held.Symbol).Unchecked; unchecked != "" {
			return unchecked
		}
	}
	return ""
}

package mt5

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// Preflight checks the terminal and the bridge before the first order.
func (b *Broker) Preflight(ctx context.Context) []broker.Check {
	checks := []broker.Check{{
		Name: "bridge reboots", Result: broker.CheckByHand,
		Detail: "set reboot_interval: 0 in mt5-httpapi's config, which its API does not show. By default it " +
			"restarts Windows every 30 minutes, and nothing can be closed until the terminal is back",
	}}
	k, err := b.readState(ctx)
	if err != nil {
		return append(checks, failed("terminal", api.AsError(err).Message))
	}
	checks = append(checks, k.checkAlgoTrading(), b.checkClock(ctx, k.terminal))
	if b.Mode() == api.Practice && b.practice == nil {
		checks = append(checks, broker.Check{
			Name: "demo account", Result: broker.CheckByHand,
			Detail: "the server calls this account a demo. If it is a funded one, with real payouts, set " +
				"practice: false; otherwise practice: true ends this reminder",
		})
	}
	return checks
}

func failed(name, detail string) broker.Check {
	return broker.Check{Name: name, Result: broker.CheckFailed, Detail: detail}
}

func (k *accountState) checkAlgoTrading() broker.Check {
	const name = "algo trading"
	isOff := func(flag *bool) bool { return flag != nil && !*flag }
	switch {
	case !k.terminal.TradeAllowed:
		return failed(name, "it is switched off in the terminal; switch it on")
	case k.terminal.APIDisabled:
		return failed(name, "the terminal's options disable trading through the Python API; clear that option")
	case isOff(k.account.TradeAllowed):
		return failed(name, "the account cannot trade; log in with the trading password, not the investor's")
	case isOff(k.account.ExpertsAllowed):
		return failed(name, "the broker does not allow it on this account; ask the broker to")
	}
	return broker.Check{Name: name, Detail: "the terminal and the account allow it"}
}

func (b *Broker) checkClock(ctx context.Context, state terminal) broker.Check {
	const name = "server clock"
	listings, err := b.Symbols(ctx)
	if err != nil {
		return failed(name, api.AsError(err).Message)
	}
	if b.zone.IsZero() {
		b.watchTicks(ctx, listings[0].Symbol, state)
	}
	ticked, err := b.withTick(ctx, listings[0].Symbol)
	switch {
	case err != nil:
		return failed(name, api.AsError(err).Message)
	case b.now().Sub(ticked.quote.Timestamp) > hostSkew:
		return broker.Check{
			Name: name, Result: broker.CheckByHand,
			Detail: "no fresh tick confirms that it is " + ticked.clock.zone.String() +
				"; check again while the market is open",
		}
	}
	return broker.Check{Name: name, Detail: "a fresh tick fits " + ticked.clock.zone.String()}
}

package alpaca

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// expiryNotice is how long before Alpaca cancels a stop for its age that doctor tells of it.
const expiryNotice = 30 * 24 * time.Hour

// optionLevels says what each of Alpaca's options trading levels allows.
var optionLevels = map[int]string{
	0: "no options; to trade them, apply in Alpaca's dashboard",
	1: "covered calls and cash-secured puts; buying options needs level 2, and spreads level 3",
	2: "covered writing and buying; spreads need level 3",
	3: "covered writing, buying and spreads",
}

// Preflight checks that the account may trade, and says what it may trade and with which prices.
func (d *Driver) Preflight(ctx context.Context) []broker.Check {
	summary, err := httpclient.Get[account](ctx, d.trading, "/v2/account", nil)
	if err != nil {
		return []broker.Check{failedCheck("trading", api.AsError(err).Message)}
	}
	shorts := "allowed"
	if !summary.Shorting {
		shorts = "not allowed; Alpaca needs a margin account with 2,000 dollars of equity"
	}
	return []broker.Check{
		checkTrading(summary),
		{Name: "short sales", Detail: shorts},
		{Name: "options", Detail: fmt.Sprintf("level %d: %s",
			summary.OptionsLevel, optionLevels[summary.OptionsLevel])},
		d.checkDataPlan(ctx), d.checkAnnouncements(ctx), d.checkStopAges(ctx),
	}
}

func failedCheck(name, detail string) broker.Check {
	return broker.Check{Name: name, Result: broker.CheckFailed, Detail: detail}
}

func checkTrading(summary account) broker.Check {
	const name = "trading"
	switch {
	case summary.AccountBlocked, summary.TradingBlocked:
		return failedCheck(name, "Alpaca has blocked the account, and takes no orders; ask its support why")
	case summary.Suspended:
		return failedCheck(name,
			"trading is suspended by the account's own setting; turn that off in Alpaca's dashboard")
	case summary.Status != "ACTIVE" && summary.Status != "PAPER_ONLY":
		return failedCheck(name, "the account's status is "+httpclient.Redact(summary.Status)+
			", not ACTIVE; see Alpaca's dashboard for what it needs")
	}
	return broker.Check{Name: name, Detail: "the account takes orders"}
}

// checkDataPlan asks for the feed of all exchanges, which the free plan is refused.
func (d *Driver) checkDataPlan(ctx context.Context) broker.Check {
	const name = "data plan"
	query := url.Values{"symbols": {d.Sample()}, "feed": {"sip"}}
	_, err := httpclient.Get[map[string]snapshot](ctx, d.data, dataPaths[api.Stock]+"/snapshots", query)
	switch {
	case err == nil:
		return broker.Check{Name: name, Detail: "stock quotes are from all exchanges"}
	case strings.Contains(err.Error(), "subscription"):
		return broker.Check{Name: name, Result: broker.CheckByHand, Detail: "on the free plan, stock quotes are " +
			"IEX's alone and option quotes only indicative; stops that the gateway holds act on those prices"}
	}
	return failedCheck(name, api.AsError(err).Message)
}

func (d *Driver) checkAnnouncements(ctx context.Context) broker.Check {
	const name = "corporate actions"
	if _, err := d.readActions(ctx, []string{d.Sample()}, d.now()); err != nil {
		return failedCheck(name, "a split could not be distinguished from a price drop: "+api.AsError(err).Message)
	}
	return broker.Check{Name: name, Detail: "the announcements can be read"}
}

func (d *Driver) checkStopAges(ctx context.Context) broker.Check {
	const name = "age of stops"
	b, err := d.readState(ctx)
	if err != nil {
		return failedCheck(name, api.AsError(err).Message)
	}
	var ending []string
	for _, o := range b.exits {
		if o.isStop() && !o.ExpiresAt.IsZero() && o.ExpiresAt.Sub(d.now()) < expiryNotice {
			ending = append(ending, httpclient.Redact(o.Symbol)+" on "+d.newYork.Format(time.DateOnly, o.ExpiresAt))
		}
	}
	if len(ending) == 0 {
		return broker.Check{Name: name, Detail: "none ends within 30 days"}
	}
	slices.Sort(ending)
	return broker.Check{Name: name, Result: broker.CheckByHand, Detail: "Alpaca will cancel the stop of " +
		strings.Join(slices.Compact(ending), ", and of ") + "; have a gateway running then to place it again"}
}

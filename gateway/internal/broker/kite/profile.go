package kite

import (
	"context"
	"fmt"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/india"
)

const howToAuthorise = "authorise your holdings with your TPIN in Kite each morning, or activate DDPI in Console"

type profile struct {
	UserID string `json:"user_id"`
	Meta   struct {
		// DematConsent is "physical" with DDPI or a power of attorney, and nil if Kite does not say.
		DematConsent *string `json:"demat_consent"`
	} `json:"meta"`
}

// profile asks once for each token, as a token is one user's. The next day's may be another's.
func (b *Broker) profile(ctx context.Context) (profile, error) {
	token, _ := b.settings.Current() // the request reports a token that cannot be read
	return b.profiles.Get(ctx, token, func(ctx context.Context) (profile, error) {
		user, err := get[profile](ctx, b, "/user/profile")
		if err == nil && user.UserID == "" {
			err = broker.Unavailable("Kite sent a profile without the user's id")
		}
		return user, err
	})
}

// needsTPIN reports whether holdings can be sold only on a day on which the user has authorised that.
func (u profile) needsTPIN() bool {
	return u.Meta.DematConsent != nil && *u.Meta.DematConsent != "physical"
}

// saleProblem is why Kite would reject the sale of a whole position today, or "". Shares that were bought today
// need no authorisation.
func (u profile) saleProblem(p *position, now time.Time) string {
	needed := decimal.Min(p.units, p.opening.units)
	authorised := p.authorised
	if p.authorisedOn.Before(india.Midnight(now)) {
		authorised = decimal.Zero
	}
	if !u.needsTPIN() || p.Product != delivery || !needed.GreaterThan(authorised) {
		return ""
	}
	return fmt.Sprintf("Kite would reject its sale, as %s of the %s shares from earlier days are authorised today; %s",
		authorised, needed, howToAuthorise)
}

// Preflight implements broker.Preflighter.
func (b *Broker) Preflight(ctx context.Context) []broker.Check {
	address := broker.Check{
		Name: "registered address", Result: broker.CheckByHand,
		Detail: fmt.Sprintf("Kite takes orders, exits too, only from the app's registered address, and this cannot "+
			"be verified automatically. The gateway connects over %s: check that this host's public address of that "+
			"kind is registered at developers.kite.trade", b.settings.AddressFamily),
	}
	sales := broker.Check{Name: "sale authorisation", Detail: "DDPI or a power of attorney lets stops sell holdings"}
	switch user, err := b.profile(ctx); {
	case err != nil:
		sales.Result, sales.Detail = broker.CheckFailed, api.AsError(err).Message
	case user.Meta.DematConsent == nil:
		sales.Result = broker.CheckByHand
		sales.Detail = "Kite does not say whether the account has DDPI. If not, " + howToAuthorise
	case user.needsTPIN() && b.settings.Product == delivery:
		sales.Result = broker.CheckFailed
		sales.Detail = "the account has no DDPI, so Kite rejects a holding's stop when it fires, unless you " +
			howToAuthorise
	case user.needsTPIN():
		sales.Result = broker.CheckByHand
		sales.Detail = "the account has no DDPI. To sell shares that it holds as CNC, " + howToAuthorise
	}
	return []broker.Check{address, sales}
}

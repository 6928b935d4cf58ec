package broker

import (
	"context"
	"time"

	"github.com/tickside/tickside/internal/trading/risk"
)

// LossKeeper is a broker that measures the loss limits itself, and reports them in Account.Losses. A simulator
// must: it goes through many days of bars in one call, and may keep another clock than the desk's.
type LossKeeper interface {
	// LimitLosses gives the limits for the calls that follow. At the moment that one is reached, the broker
	// cancels its working entries. breaches are the desk's, and count only if the broker has measured nothing yet.
	LimitLosses(limits risk.LossLimits, breaches map[string]time.Time)
	// ClearBreaches lifts each limit whose loss is back under it.
	ClearBreaches(ctx context.Context) error
}

// Losses is how an account stands against its loss limits. Its times are on the account's own clock.
type Losses struct {
	Periods  risk.LossPeriods
	Standing risk.Standing
	Now      time.Time
	// LastLossAt is when a fill last realised a loss, or zero.
	LastLossAt time.Time
	// OnBars is set while the clock is that of bar files.
	OnBars bool
}

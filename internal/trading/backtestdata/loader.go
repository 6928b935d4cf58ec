// Package backtestdata gathers the bars, terms and exchange rates that a backtest needs, from a Source.
package backtestdata

import (
	"context"
	"errors"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/trading/backtest"
)

// warmUpGrowth multiplies the warm-up each time that it proves too short.
const warmUpGrowth = 4

// Source answers the gateway's operations of these names. What it returns is only read.
type Source interface {
	Instrument(context.Context, *api.InstrumentRequest) (*api.Instrument, error)
	ClosedBars(context.Context, *api.ClosedBarsRequest) (*api.ClosedBars, error)
	ManyClosedBars(context.Context, *api.ManyClosedBarsRequest) (*api.ManyClosedBars, error)
}

// Loader reads from a source, within a memory budget.
type Loader struct {
	Source Source
	Budget *memory.Budget
}

// Data is the input of one backtest.
type Data struct {
	backtest.Input
	// Sources are the feeds that gave the bars, and Warnings what they said of them.
	Sources, Warnings []string
}

// With calls use with a spec's data, while it holds the memory for a backtest. account may be nil.
// If use returns backtest.ErrNeedsEarlierBars, it is called again with a longer warm-up.
func (l Loader) With(
	ctx context.Context, spec *api.BacktestSpec, symbols []string, needs backtest.Needs, account *backtest.Account,
	use func(*Data) error,
) error {
	try := func() error {
		fetched, release, err := l.fetch(ctx, spec, symbols, &needs, account)
		if err != nil {
			return err
		}
		defer release()
		return use(&fetched.Data)
	}
	for {
		if err := try(); !errors.Is(err, backtest.ErrNeedsEarlierBars) {
			return err
		}
		needs.WarmUp = warmUpGrowth * (needs.WarmUp + 1)
	}
}

package runner

import (
	"context"
	"errors"
	"math"
	"os"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/paper"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/review"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/risk"
	"github.com/tickside/tickside/internal/trading/rules"
)

// Replay is a backtest's history, to be traded by a run in a paper account that is then thrown away.
type Replay struct {
	// Spec has no sweep. Input is that of its backtest, with an Account.
	Spec  api.BacktestSpec
	Input backtest.Input
	// Rules are the account's. Its cash is the spec's.
	Rules config.Rules
	// OpenPaper makes its broker.
	OpenPaper func(key string, costs *config.Paper, db *store.Store, prices paper.Prices) broker.Broker
	// Market gives the bars from which each trade's worst and best prices are found.
	Market review.Market
	// Progress, if set, is told how many bars of the first symbol are done.
	Progress func(done, total int)
}

// Replayed is what a replay did, in the shapes of a backtest's report. Its trades are those of the account's ledger.
type Replayed struct {
	Summary api.BacktestSummary `json:"summary"`
	Trades  []api.BacktestTrade `json:"trades"`
}

// Run trades the history through the runner, the desk and the paper broker, on the bars' clock.
func (p *Replay) Run(ctx context.Context) (_ *Replayed, err error) {
	dir, err := os.MkdirTemp("", "tickside-replay-")
	if err != nil {
		return nil, err
	}
	db := store.NewUnsynced(dir)
	defer func() { err = errors.Join(err, db.Close(), os.RemoveAll(dir)) }()
	markets := p.Input.Markets
	if p.Input.Hedge != nil {
		markets = append(markets[:len(markets):len(markets)], *p.Input.Hedge)
	}
	service := New(Options{Store: db, Desk: p.openDesk(db, newHistory(markets, p.Input.Account)), Now: time.Now})
	r, err := p.start(ctx, service, markets)
	if err != nil {
		return nil, err
	}
	const rowsPerCommit = 4096
	for more := true; more; {
		more, err = r.advance(rowsPerCommit, func(int64) bool { return true })
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		if err := r.commit(); err != nil {
			return nil, err
		}
		if p.Progress != nil {
			p.Progress(r.series[0].next, r.series[0].bars.Len())
		}
	}
	return r.log.report(&review.Reviewer{Store: db, View: service.Desk.View, Market: p.Market})
}

const replayKey = "replay"

func (p *Replay) openDesk(db *store.Store, prices paper.Prices) *desk.Desk {
	own := p.Rules
	own.Paper, own.Instruments = new(*own.Paper), nil // the history has the instruments' terms
	own.Paper.Cash = decimalOf(p.Spec.Cash)
	own.Policy.Approval = &risk.Approval{Never: true}
	open := func(key string, rules config.Rules) broker.Broker {
		return p.OpenPaper(key, rules.Paper, db, prices)
	}
	return desk.New(desk.Options{
		Store: db, Now: time.Now, OpenPaper: open,
		Accounts: []desk.Account{{
			Key: replayKey, Driver: config.PaperDriver, Broker: open(replayKey, own), Policy: own.Policy,
			Paper: own.Paper,
		}},
	})
}

// start stores a run that begins where the backtest does, with the signals on all its bars.
func (p *Replay) start(ctx context.Context, service *Service, markets []backtest.Market) (*run, error) {
	defined := definition{
		RunID: replayKey, AccountHeader: api.AccountHeader{AccountKey: replayKey, Mode: api.Paper}, Spec: p.Spec,
		Capital: decimalOf(p.Spec.Cash), Currency: p.Rules.Paper.Currency, OnBars: true,
	}
	for i := range markets {
		defined.Symbols = append(defined.Symbols, markets[i].Instrument.Symbol)
	}
	r, err := service.newRun(ctx, 0, defined)
	if err != nil {
		return nil, err
	}
	r.begin()
	r.log = &replayLog{run: r}
	if err := errors.Join(r.checkHedge(), r.loadAccount()); err != nil {
		return nil, err
	}
	evaluator := rules.NewEvaluator()
	firstRow, lastRow := int64(math.MaxInt64), int64(math.MinInt64)
	for i, s := range r.series {
		if markets[i].First >= markets[i].Bars.Len() {
			continue
		}
		if err := r.setHistory(s, evaluator, &markets[i]); err != nil {
			return nil, err
		}
		if s != r.hedge {
			firstRow, lastRow = min(firstRow, s.nextKey), max(lastRow, s.line.Key(s.bars.Len()-1))
		}
	}
	for _, s := range r.traded() {
		s.ends = s.hasNext() && s.line.Key(s.bars.Len()-1) < lastRow
	}
	for h := r.hedge; h != nil && h.line.Key(h.bars.Len()-1) > lastRow && h.bars.Len() > 1; {
		h.bars = h.bars.Slice(0, h.bars.Len()-1)
	}
	r.Row = firstRow - 1
	r.startAtRow()
	if err := r.insert(); err != nil {
		return nil, err
	}
	r.revision = 1
	return r, nil
}

func (r *run) setHistory(s *series, on *rules.Evaluator, market *backtest.Market) error {
	quote, err := r.service.Desk.RunQuote(r.ctx, r.AccountKey, s.symbol)
	if err != nil && !api.HasCode(err, api.Unsupported) {
		return err
	}
	if err != nil { // it has no rate, for which checkSymbol gives the reason
		quote = broker.InstrumentQuote{Instrument: market.Instrument, BarClock: true}
	}
	r.setTerms(s, quote)
	s.Rate, s.Last = quote.Rate.InexactFloat64(), market.Bars.Time[market.First]-1
	r.setBars(s, on, market.Market, market.Actions)
	return r.checkSymbol(s, quote)
}

package mt5

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
	"github.com/tickside/tickside/gateway/internal/broker/notes"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/internal/platform/spelling"
)

// How the server works out a symbol's profit and margin (ENUM_SYMBOL_CALC_MODE).
const (
	calcForex, calcFutures, calcCFD, calcIndex, calcLeveragedCFD, calcUnleveragedForex = 0, 1, 2, 3, 4, 5
	calcStocks, calcExchangeFutures, calcFORTS, calcMoscowStocks                       = 32, 33, 34, 38
)

var one = decimal.NewFromInt(1)

func (s *spec) calculatedAs(modes ...int) bool { return slices.Contains(modes, s.CalcMode) }

func (s *spec) isFuture() bool { return s.calculatedAs(calcFutures, calcExchangeFutures, calcFORTS) }

func (s *spec) onExchange() bool { return s.CalcMode >= calcStocks }

func (s *spec) contract() metatrader.Contract {
	return metatrader.Contract{Size: s.ContractSize.Decimal, Step: s.VolumeStep.Decimal}
}

func (s *spec) tick() api.Decimal { return decimal.Max(s.TickSize.Decimal, s.Point.Decimal) }

// class goes by the folder that the broker files the symbol in, as nothing else says.
func (s *spec) class() api.AssetClass {
	folder := strings.ToLower(strings.TrimSuffix(s.Path, s.Name))
	under := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(folder, word) })
	}
	switch {
	case s.isFuture():
		return api.Future
	case under("crypto"):
		return api.Crypto
	case under("metal", "commodit", "energ") || s.BaseCurrency == "XAU" || s.BaseCurrency == "XAG":
		return api.Commodity
	case under("index", "indices") || s.CalcMode == calcIndex:
		return api.Index
	case under("forex") || s.calculatedAs(calcForex, calcUnleveragedForex):
		return api.Forex
	}
	return api.Stock
}

// tickRate is what the server pays for a price move of 1 on one unit, or 0 if it does not say.
func (s *spec) tickRate() api.Decimal {
	move := s.tick().Mul(s.ContractSize.Decimal)
	if !move.IsPositive() {
		return decimal.Zero
	}
	return s.TickValue.Div(move)
}

// leverage is 1, which is cautious, where margin depends on a rate that the bridge does not give.
func (s *spec) leverage(a *account) api.Decimal {
	leverage := one
	switch {
	case s.calculatedAs(calcForex, calcLeveragedCFD):
		leverage = decimal.NewFromInt(a.Leverage)
	case s.isFuture() && s.InitialMargin.IsPositive() && s.MarginCurrency == a.Currency:
		leverage = s.Bid.Mul(s.ContractSize.Decimal).Mul(s.tickRate()).DivRound(s.InitialMargin.Decimal, 2)
	}
	return decimal.Max(leverage, one)
}

func (s *spec) instrument(a *account) api.Instrument {
	contract := s.contract()
	instrument := api.Instrument{
		Symbol: s.Name, Description: httpclient.Redact(s.Description), AssetClass: s.class(),
		Currency: s.ProfitCurrency,
		Tick:     s.tick(), Step: contract.Units(contract.Step), MinQuantity: contract.Units(s.VolumeMin.Decimal),
		LotSize:  contract.Size,
		Leverage: s.leverage(a), Hours: "set by the broker; see the symbol's specification in the terminal",
		MarketHours: metatrader.Calendar(s.class()).Description(), Source: driverName,
	}
	if s.BaseCurrency != s.ProfitCurrency {
		instrument.BaseCurrency = s.BaseCurrency
	}
	if instrument.AssetClass == api.Forex {
		instrument.Pip = metatrader.Pip(s.Digits)
	}
	return instrument
}

// filling is the policy for a market order. The symbol's mask has 1 for FOK and 2 for IOC.
func (s *spec) filling() string {
	const allowsFOK, allowsIOC, instantExecution = 1, 2, 1
	switch {
	case s.FillingMask&allowsIOC != 0:
		return "IOC"
	case s.FillingMask&allowsFOK != 0 || s.Execution <= instantExecution:
		return "FOK"
	}
	return "RETURN"
}

func (b *Broker) symbolNames(ctx context.Context) ([]string, error) {
	return b.names.Get(ctx, struct{}{}, func(ctx context.Context) ([]string, error) {
		names, err := get[[]string](ctx, b, "/symbols", nil)
		if err == nil && len(names) == 0 {
			err = broker.Unavailable("MetaTrader 5: the terminal lists no symbols; check that it is logged in")
		}
		return names, err
	})
}

// resolve gives the server's spelling of a symbol.
func (b *Broker) resolve(ctx context.Context, symbol string) (string, error) {
	names, err := b.symbolNames(ctx)
	if err != nil || slices.Contains(names, symbol) {
		return symbol, err
	}
	for _, name := range names {
		if strings.EqualFold(name, symbol) {
			return name, nil
		}
	}
	near := spelling.NearSymbols(symbol, names)
	for i, name := range near {
		near[i] = httpclient.Redact(name)
	}
	return "", api.Errorf(api.UnknownSymbol, "the MetaTrader 5 server has no symbol %q", api.Excerpt(symbol)).
		Suggesting(near)
}

// spec takes the server's own spelling.
func (b *Broker) spec(ctx context.Context, name string) (spec, error) {
	return b.specs.Get(ctx, name, func(ctx context.Context) (spec, error) {
		var s spec
		reply, err := b.read(ctx, httpclient.Request{Path: httpclient.Path("/symbols/%s", name)}, &s)
		// The bridge's route cannot match a name with a slash.
		if reply.Status == http.StatusNotFound || err == nil && (s.Name == "" || !s.ContractSize.IsPositive()) {
			return spec{}, api.Errorf(api.NotFound, "MetaTrader 5: the bridge gives no contract terms for %s",
				httpclient.Redact(name))
		}
		return s, err
	})
}

// heldSpec is spec for a symbol that the account has traded. It falls back on the last known terms,
// so that a failed read neither changes a position's quantity nor blocks its close.
func (b *Broker) heldSpec(ctx context.Context, name string) (spec, error) {
	key := "terms of " + name
	saved, _ := b.savedSpecs.ByClientID(key)
	if saved != nil {
		const patience = 2 * time.Second
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	s, err := b.spec(ctx, name)
	switch {
	case err != nil && saved != nil:
		return *saved, nil
	case err != nil:
		return spec{}, err
	case saved == nil || !saved.sizedLike(&s):
		// If this fails, the next read tries again.
		_ = b.savedSpecs.Save(notes.Note[spec]{ClientID: key, Time: b.now(), Body: s}, b.now())
	}
	return s, nil
}

// sizedLike reports whether a close would be the same under both terms.
func (s *spec) sizedLike(other *spec) bool {
	return s.ContractSize.Equal(other.ContractSize.Decimal) && s.VolumeStep.Equal(other.VolumeStep.Decimal) &&
		s.VolumeMin.Equal(other.VolumeMin.Decimal) && s.filling() == other.filling()
}

// specOf takes a caller's spelling.
func (b *Broker) specOf(ctx context.Context, symbol string) (spec, error) {
	name, err := b.resolve(ctx, symbol)
	if err != nil {
		return spec{}, err
	}
	return b.spec(ctx, name)
}

// rate is the account's currency per unit of price.
func (b *Broker) rate(ctx context.Context, s *spec, a *account) (api.Decimal, error) {
	byUnits := s.CalcMode != calcFutures && (!s.onExchange() || s.calculatedAs(calcStocks, calcMoscowStocks))
	rate := s.tickRate()
	switch {
	case byUnits && s.ProfitCurrency == a.Currency:
		return one, nil
	case !byUnits || !rate.Equal(one):
		return rate, nil
	}
	// Some servers leave a CFD's tick value in its own currency, so a rate of just 1 is checked against a pair.
	names, err := b.symbolNames(ctx)
	for _, name := range names {
		direct := strings.HasPrefix(name, s.ProfitCurrency+a.Currency)
		if !direct && !strings.HasPrefix(name, a.Currency+s.ProfitCurrency) {
			continue
		}
		pair, err := b.spec(ctx, name)
		if err != nil || direct || pair.Bid.IsZero() {
			return pair.Bid.Decimal, err
		}
		return one.Div(pair.Bid.Decimal), nil
	}
	return rate, err
}

// InstrumentQuote gives a symbol's terms and its newest tick.
func (b *Broker) InstrumentQuote(ctx context.Context, symbol string) (market broker.InstrumentQuote, err error) {
	ctx, end := b.queue.startAccountCall(ctx)
	defer end()
	name, err := b.resolve(ctx, symbol)
	if err != nil {
		return market, err
	}
	a, err := b.knownAccount(ctx)
	if err != nil {
		return market, err
	}
	state, err := b.terminal(ctx)
	if err != nil {
		return market, err
	}
	// The tick comes first, as a symbol has no tick value until it has had one.
	last, server, err := b.datedTick(ctx, name, state)
	if err != nil {
		return market, err
	}
	s, err := b.spec(cache.WithRefresh(ctx, true), name)
	if err != nil {
		return market, err
	}
	market = broker.InstrumentQuote{Instrument: s.instrument(a), Quote: b.quoteOf(&s, last, server)}
	// An entry is checked against the quote's age, which a wrong clock would hide.
	if err := b.checkZone(server, market.Quote.Timestamp); err != nil && priority.Of(ctx) < priority.Exit {
		return market, err
	}
	market.Rate, err = b.rate(ctx, &s, a)
	return market, err
}

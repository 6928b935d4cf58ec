package paper

import (
	"context"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/options"
)

// optionHoldings is what is held in an underlying and in options on it, and their rate to the account's currency.
func (s *accountTx) optionHoldings(underlying string) (held options.Book, rate api.Decimal) {
	for _, p := range s.Positions {
		if key(p.Symbol) == key(underlying) || p.Option != nil && key(p.Option.Underlying) == key(underlying) {
			m := s.Marks[key(p.Symbol)]
			held, rate =
				append(held, options.Holding{
					Terms: p.Option, Quantity: signed(p.Side, p.Quantity), Price: closingPrice(p.Side, m.Bid, m.Ask),
				}), m.Rate
		}
	}
	return held, rate
}

// optionMargin is what options tie up. It is counted by underlying, as one leg hedges another.
func (s *accountTx) optionMargin() (sum api.Decimal) {
	var counted []string
	for _, p := range s.Positions {
		if p.Option != nil && !slices.Contains(counted, key(p.Option.Underlying)) {
			held, rate := s.optionHoldings(p.Option.Underlying)
			counted, sum = append(counted, key(p.Option.Underlying)), sum.Add(convert(held.Margin(), rate))
		}
	}
	return sum
}

// addedMargin is how much more the options on an underlying would tie up after some trades.
func (s *accountTx) addedMargin(trades options.Book, rate api.Decimal) api.Decimal {
	held, _ := s.optionHoldings(trades[0].Terms.Underlying)
	return convert(slices.Concat(trades, held).Margin().Sub(held.Margin()), rate)
}

// checkOptionMargin refuses trades that would tie up more than is free.
func (s *accountTx) checkOptionMargin(trades options.Book, rate api.Decimal, placing bool) error {
	balances, _ := s.balances()
	free, needed := balances.Equity.Sub(balances.MarginUsed), s.addedMargin(trades, rate)
	if placing {
		free = free.Sub(s.reserved())
	}
	if !needed.IsPositive() {
		return nil
	}
	for _, trade := range trades {
		needed = needed.Add(s.commission(convert(trade.Quantity.Abs().Mul(trade.Price), rate)))
	}
	if needed.GreaterThan(free) {
		return broker.Rejected("not enough margin: the options would tie up %s %s more, commission included, but "+
			"%s is free", needed.RoundUp(2), s.Currency, free.RoundFloor(2))
	}
	return nil
}

func (s *accountTx) expired(terms *api.OptionTerms) bool {
	return terms != nil && !s.now.Before(terms.ExpiresAt)
}

// expireOptions ends orders in options that have expired, and settles positions in them in cash.
func (s *accountTx) expireOptions(ctx context.Context) {
	for _, o := range slices.Clone(s.Working) {
		if s.expired(o.Option) {
			s.end(o, api.Expired, "the option expired")
		}
	}
	for _, p := range slices.Clone(s.Positions) {
		if !s.expired(p.Option) {
			continue
		}
		spot, err := s.priceAt(ctx, p.Option.Underlying, p.Option.ExpiresAt.Unix())
		if err != nil {
			s.problems[key(p.Symbol)] = api.Errorf(api.FeedUnavailable, "it has expired, and cannot be settled: %s",
				api.AsError(err).Message)
			continue
		}
		s.reduce(&ticker{priced: priced{rate: s.Marks[key(p.Symbol)].Rate}}, p,
			broker.Fill{
				Side: p.Side.Closing(), Quantity: p.Quantity, Price: options.Intrinsic(p.Option, spot),
				Reason: "expiry",
			})
	}
}

// priceAt is a symbol's last price before a time, or its first after if it did not trade in the last minute.
func (s *accountTx) priceAt(ctx context.Context, symbol string, at int64) (api.Decimal, error) {
	priceHistory, err := s.rates.priceHistory(ctx, symbol, at-api.Minute)
	if err != nil {
		return decimal.Zero, err
	}
	if before := lastTraded(priceHistory.Bars, at-1); before >= 0 {
		return decimal.NewFromFloat(priceHistory.Bars.Close[before]), nil
	}
	if after := firstTraded(priceHistory.Bars, at); after >= 0 {
		return decimal.NewFromFloat(priceHistory.Bars.Open[after]), nil
	}
	return decimal.Zero, api.Errorf(api.BadData, "%s has no price above 0 since then; wait for one", symbol)
}

// submitLegs fills all of an order's legs or sets it working. If it fails, nothing has changed.
func (s *accountTx) submitLegs(ctx context.Context, o *order, request broker.Request) error {
	o.OrderParams, o.Legs, o.Status = api.Combination(request.Legs), request.Legs, api.Accepted
	o.Type, o.LimitPrice, o.TIF, o.Placed = request.Type, request.LimitPrice, request.TIF, s.now.Unix()
	if o.Type != api.Market && o.Type != api.Limit || (o.Type == api.Limit) != (o.LimitPrice != nil) {
		return broker.Rejected("a multi-leg order must be a market order, or a limit order with a limitPrice")
	}
	for i, leg := range o.Legs {
		t, err := s.tradable(ctx, leg.Symbol)
		if err != nil {
			return err
		}
		o.Expires = s.dayOrderEnd(t, o.Placed)
		terms := t.Instrument.Option
		repeated := slices.ContainsFunc(o.Legs[:i], func(other api.Leg) bool {
			return key(other.Symbol) == key(leg.Symbol)
		})
		switch {
		case terms == nil || repeated || o.Option != nil && !strings.EqualFold(terms.Underlying, o.Option.Underlying):
			return broker.Rejected("legs must be different options on one underlying")
		case s.expired(terms):
			return broker.Rejected("%s has expired", leg.Symbol)
		case !leg.Quantity.IsPositive() || !leg.Quantity.Mod(t.Instrument.Step).IsZero():
			return broker.Rejected("the quantity of %s must be a multiple of %s", leg.Symbol, t.Instrument.Step)
		case o.Option == nil || terms.ExpiresAt.Before(o.Option.ExpiresAt):
			o.Option = terms // the order ends with its first leg
		}
	}
	trades, tickers, err := s.priceLegs(o)
	if err == nil {
		err = s.checkOptionMargin(trades, tickers[0].Rate, true)
	}
	if err != nil {
		return err
	}
	o.Reserves = decimal.Max(decimal.Zero, s.addedMargin(trades, tickers[0].Rate))
	s.followOrder(tickers[0])
	s.Working = append(s.Working, o)
	s.changes++
	s.matchLegs(o)
	if o.TIF == api.IOC && !o.Status.Final() {
		s.end(o, api.OrderCancelled, "it could not fill at once")
	}
	return nil
}

// priceLegs gives each leg at the price that it would fill at now. It has no tickers if one cannot be priced.
func (s *accountTx) priceLegs(o *order) (trades options.Book, tickers []*ticker, err error) {
	for _, leg := range o.Legs {
		t := s.tickerOf(leg.Symbol)
		if t == nil {
			return nil, nil, nil
		}
		p := s.position(leg.Symbol)
		if reduces := leg.Side == api.Sell || leg.Side == api.BuyToCover; reduces &&
			(p == nil || p.Side == leg.Side.Direction() || p.Quantity.LessThan(leg.Quantity)) {
			return nil, nil, broker.Rejected("there is not %s of %s for the %s to reduce", leg.Quantity, leg.Symbol,
				leg.Side)
		}
		price := s.applySlippage(t, isBuy(leg.Side), closingPrice(leg.Side.Direction(), t.Quote.Ask, t.Quote.Bid),
			o.Type == api.Market)
		trades, tickers = append(trades,
			options.Holding{Terms: t.Instrument.Option, Quantity: leg.Signed(), Price: price}), append(tickers, t)
	}
	return trades, tickers, nil
}

// matchLegs uses quotes alone: bars do not say that the legs' prices were there at one moment.
func (s *accountTx) matchLegs(o *order) {
	trades, tickers, err := s.priceLegs(o)
	switch {
	case err != nil:
		s.end(o, api.OrderCancelled, err.Error())
		return
	case s.expired(o.Option):
		return
	case o.TIF == api.ForDay && s.now.Unix() >= o.Expires:
		s.end(o, api.Expired, "its day ended")
		return
	case tickers == nil || o.LimitPrice != nil && trades.Debit().GreaterThan(o.LimitPrice.Mul(o.Quantity)):
		return
	}
	if err := s.checkOptionMargin(trades, tickers[0].Rate, false); err != nil {
		s.end(o, api.Rejected, err.Error())
		return
	}
	o.FilledQuantity, o.AveragePrice = o.Quantity, new(trades.Debit().DivRound(o.Quantity, averagePlaces))
	s.end(o, api.Filled, "")
	for i, leg := range o.Legs {
		s.trade(tickers[i], legOrder(o, leg), trades[i].Price, "")
	}
}

// legOrder is one leg as an order of its own.
func legOrder(o *order, leg api.Leg) *order {
	terms := api.OrderParams{Symbol: leg.Symbol, Side: leg.Side, Quantity: leg.Quantity}
	return &order{Order: broker.Order{ID: o.ID, ClientID: o.ClientID, OrderParams: terms}}
}

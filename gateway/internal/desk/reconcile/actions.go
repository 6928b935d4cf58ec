package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/internal/trading/actions"
)

// This file notices corporate actions at a real broker, before any level is placed again or acted on.

const (
	// actionTimeout bounds a read about one symbol's corporate actions, as other symbols' exits wait for it.
	actionTimeout = 2 * time.Second
	// A symbol's price is stored again when it has moved by priceStep (a logarithm), or at all after priceAge.
	priceStep = 0.03
	priceAge  = time.Hour
	// sessionBreak is how long a price stands still before the next is taken for the first of a new session.
	sessionBreak = 4 * time.Hour
	// smallSplitsEvery is the least time between two reads for one symbol's small splits.
	smallSplitsEvery = time.Minute
	// sourcesAgreeWithin is how soon quotes and positions both have the new shares' price, once either has.
	sourcesAgreeWithin = time.Minute
	// AbsurdMove is the factor of a jump in the price that leaves a stop too far away to count as one.
	AbsurdMove = 3
)

// FollowActions looks for corporate actions in the positions, and cancels the orders that have become obsolete.
func (a *Account) FollowActions() error {
	if a.Broker.Mode() == api.Paper {
		return nil
	}
	for _, position := range a.Snapshot.Positions {
		a.checkRestatement(position)
	}
	for _, position := range a.Snapshot.Positions {
		if position.PriceProblem != "" {
			position.CurrentPrice = decimal.Zero
		}
		hasObsoleteExit := slices.ContainsFunc(a.ExitsOf(&position), func(o *ledger.Order) bool {
			return o.Obsolete != "" && !o.CancelAsked
		})
		a.checkActions(position, hasObsoleteExit || a.stopWasRemoved(&position))
	}
	maps.DeleteFunc(a.State.Symbols, func(symbol string, _ *ledger.SymbolHistory) bool { return !a.isInUse(symbol) })
	for _, o := range a.Orders {
		if o.Obsolete == "" || o.Status == api.Unknown {
			continue
		}
		if err := a.CancelOwn(o, o.Obsolete); err != nil {
			return err
		}
	}
	return nil
}

// CheckPrice looks for a corporate action behind a quoted price. It reports whether levels may be judged by it.
func (a *Account) CheckPrice(instrument api.Instrument, symbol string, price api.Decimal) bool {
	if a.Broker.Mode() == api.Paper {
		return true
	}
	subject := broker.Position{Position: api.Position{Symbol: symbol}, Class: instrument.AssetClass}
	held := a.PositionWhere(func(p *broker.Position) bool { return ledger.SameSymbol(p.Symbol, symbol) })
	if held != nil {
		subject = *held
	}
	subject.CurrentPrice = price
	a.checkActions(subject, false)
	return a.State.History(symbol).Unchecked == "" && !a.InOldShares(symbol, price)
}

// NoteFirstPrice remembers the price at which an order is placed, so that a split before the next poll is noticed.
func (a *Account) NoteFirstPrice(instrument api.Instrument, price api.Decimal) {
	known := a.State.History(instrument.Symbol).Price.IsPositive()
	if !known && price.IsPositive() && a.Broker.Mode() != api.Paper && canSplit(instrument.AssetClass) {
		a.notePrice(a.EditHistory(instrument.Symbol), price)
	}
}

// InOldShares reports whether a price is from before a split that has been applied.
func (a *Account) InOldShares(symbol string, price api.Decimal) bool {
	history := a.State.History(symbol)
	return a.Now().Before(history.OldUntil) && isNearer(price, history.OldPrice, history.Price)
}

func (a *Account) isInUse(symbol string) bool {
	for _, t := range a.State.Positions {
		if ledger.SameSymbol(t.Symbol, symbol) {
			return true
		}
	}
	isOpen := func(o *ledger.Order) bool { return o.Open() && ledger.SameSymbol(o.Symbol, symbol) }
	return !a.SignedQuantity(symbol).IsZero() || slices.ContainsFunc(a.Orders, isOpen)
}

// stopWasRemoved reports whether the desk is about to put back a stop that the broker had.
func (a *Account) stopWasRemoved(position *broker.Position) bool {
	bracket := a.State.Brackets[position.PositionID]
	return a.BrokerHoldsStops(position) && position.StopLoss == nil && bracket.Stop != nil &&
		!bracket.PendingAtBroker && !bracket.Suspended && !a.Now().Before(bracket.PlaceAfter) &&
		!slices.ContainsFunc(a.ExitsOf(position), (*ledger.Order).InFlight)
}

func canSplit(class api.AssetClass) bool {
	return class != api.Option && class != api.Forex && class != api.Crypto
}

// checkActions asks the broker if the position's price has jumped or its stop was removed, and remembers the price.
func (a *Account) checkActions(position broker.Position, stopRemoved bool) {
	if !canSplit(position.Class) && !stopRemoved {
		return
	}
	symbol, price := position.Symbol, position.CurrentPrice
	history := a.EditHistory(symbol)
	jumped := func() bool {
		return canSplit(position.Class) && price.IsPositive() && history.Price.IsPositive() &&
			!a.InOldShares(symbol, price) && actions.IsLarge(history.Price.Div(price).InexactFloat64())
	}
	if history.Unchecked != "" && a.Now().Before(history.AskAfter) {
		return
	}
	history.Unchecked = ""
	matters := func() bool { return position.Quantity.IsPositive() || a.hasLevels(symbol) }
	if stopRemoved || jumped() && matters() {
		// Without a jump the levels still suit the price, so a failure need not keep a stop from being put back.
		if err := a.askAboutActions(position, everyAction); err != nil && jumped() {
			a.noteUnchecked(symbol, err)
			return
		}
	} else if a.mayBeSmallSplit(history, price) && matters() {
		// Such a move is nearly always real, so neither a failure nor an action of unknown ratio holds up a stop.
		history.AskAfter = a.Now().Add(smallSplitsEvery)
		a.actionsFailed = a.askAboutActions(position, knownRatios) != nil
	}
	if jumped() {
		a.noteJump(symbol, price)
	}
	if price.IsPositive() && !a.InOldShares(symbol, price) {
		a.notePrice(history, price)
	}
}

// mayBeSmallSplit reports whether to ask about a price that has not jumped: it is a session's first, or a large move.
func (a *Account) mayBeSmallSplit(history *ledger.SymbolHistory, price api.Decimal) bool {
	if a.actionsFailed || a.Now().Before(history.AskAfter) || !price.IsPositive() || !history.Price.IsPositive() {
		return false
	}
	moved := distance(price.InexactFloat64(), history.Price.InexactFloat64())
	return moved > priceStep || moved > 0 && a.Now().Sub(history.PricedAt) > sessionBreak
}

func (a *Account) notePrice(history *ledger.SymbolHistory, price api.Decimal) {
	if soon := a.Now().Add(sourcesAgreeWithin); history.OldUntil.After(soon) {
		history.OldUntil = soon
	}
	moved := distance(price.InexactFloat64(), history.Price.InexactFloat64())
	if moved > priceStep || moved > 0 && a.Now().Sub(history.PricedAt) > priceAge {
		history.Price, history.PricedAt = price, a.Now()
	}
}

// noteJump remembers a jump that no ratio explains, and the stops that it has left far behind.
func (a *Account) noteJump(symbol string, price api.Decimal) {
	history := a.EditHistory(symbol)
	history.Jump, history.JumpAt = history.Price.Div(price).InexactFloat64(), a.Now()
	if max(history.Jump, 1/history.Jump) < AbsurdMove {
		return
	}
	for id, t := range a.State.Positions {
		if position := a.Position(id); position != nil && ledger.SameSymbol(t.Symbol, symbol) {
			t.StopBeforeJump = a.StopOf(position)
		}
	}
}

func (a *Account) noteUnchecked(symbol string, err error) {
	history := a.EditHistory(symbol)
	history.Unchecked = fmt.Sprintf("%s may have been split, and the broker cannot say: %s",
		symbol, api.AsError(err).Message)
	history.AskAfter = a.Now().Add(RetryAfter)
}

// hasLevels reports whether a corporate action in a symbol would matter to any stop, target or order.
func (a *Account) hasLevels(symbol string) bool {
	for id := range a.State.Brackets {
		if t := a.State.Positions[id]; t != nil && ledger.SameSymbol(t.Symbol, symbol) {
			return true
		}
	}
	return slices.ContainsFunc(a.Orders, func(o *ledger.Order) bool {
		return o.Working() && !o.External && ledger.SameSymbol(o.Symbol, symbol)
	})
}

func everyAction(broker.CorporateAction) bool { return true }

func knownRatios(action broker.CorporateAction) bool { return action.Split != nil }

// askAboutActions deals with each wanted action that the broker reports for the first time.
func (a *Account) askAboutActions(position broker.Position, wanted func(broker.CorporateAction) bool) error {
	reporter, reports := a.Broker.(broker.ActionReporter)
	if !reports {
		return nil
	}
	history := a.EditHistory(position.Symbol)
	// An action is dated from the start of its day, when prices may still have been the old ones.
	since := history.PricedAt.Add(-24 * time.Hour)
	if since.Before(history.Since) {
		since = history.Since
	}
	reported, err := readWithin(a, actionTimeout, func(ctx context.Context) ([]broker.CorporateAction, error) {
		return reporter.CorporateActions(ctx, position, since)
	})
	if err != nil {
		return err
	}
	for _, action := range reported {
		key := fmt.Sprint(action.ID, " ", action.Split != nil) // its ratio may become known later
		if !wanted(action) || slices.Contains(history.Reported, key) {
			continue
		}
		if action.Split == nil {
			a.suspendLevels(position.Symbol, action)
		} else if err := a.noteSplitOnTerms(position.Symbol, *action.Split, ledger.SplitInReport); err != nil {
			return err
		}
		history.Reported = append(history.Reported, key)
	}
	return nil
}

// noteSplitOnTerms is noteSplit for a split that may lack the instrument's tick and step.
func (a *Account) noteSplitOnTerms(symbol string, split broker.Split, source ledger.SplitSource) error {
	if !split.Tick.IsPositive() || !split.Step.IsPositive() {
		terms, err := a.readTerms(symbol)
		if err != nil {
			return err
		}
		split.Tick, split.Step = terms.Tick, terms.Step
	}
	a.noteSplit(symbol, split, source)
	return nil
}

func (a *Account) readTerms(symbol string) (api.Instrument, error) {
	market, known := a.Terms.Of(symbol)
	var err error
	if !known {
		market, err = readWithin(a, actionTimeout, func(ctx context.Context) (broker.InstrumentQuote, error) {
			return a.Broker.InstrumentQuote(ctx, symbol)
		})
	}
	if err == nil && (!market.Instrument.Tick.IsPositive() || !market.Instrument.Step.IsPositive()) {
		err = api.Errorf(api.BadData, "the tick or step of %s is unknown", symbol)
	}
	return market.Instrument, err
}

// suspendLevels stops the desk from acting on a symbol's levels until a caller or a ratio says what they should be.
func (a *Account) suspendLevels(symbol string, action broker.CorporateAction) {
	history := a.EditHistory(symbol)
	// A split that was scaled from the position is what the broker means.
	if slices.ContainsFunc(history.Splits, func(applied ledger.AppliedSplit) bool {
		return applied.At.Sub(action.Time).Abs() < 24*time.Hour
	}) {
		return
	}
	history.ActionAt = a.Now()
	history.Question = fmt.Sprintf("a corporate action may have changed the price of %s by a ratio that is not known "+
		"(%s). The gateway will not act on its old levels: set them again with modify_position or modify_order, "+
		"or close the position", symbol, cmp.Or(action.Description, "the broker gives no detail"))
	for id, bracket := range a.State.Brackets {
		if t := a.State.Positions[id]; t != nil && ledger.SameSymbol(t.Symbol, symbol) {
			bracket.Suspended = true
			a.State.Brackets[id] = bracket
		}
	}
	for _, o := range a.Orders {
		if o.Working() && !o.InFlight() && ledger.SameSymbol(o.Symbol, symbol) {
			o.Suspended = true
		}
	}
	a.HaltOwn(history.Question)
}

// checkRestatement applies a split that shows in a position's quantity and average price.
func (a *Account) checkRestatement(position broker.Position) {
	t := a.State.Positions[position.PositionID]
	if t == nil || t.Side != position.Side {
		return
	}
	ratio, restated := restatementRatio(t, position, a.State.History(position.Symbol))
	if restated && canSplit(position.Class) {
		newShares, oldShares := actions.Fraction(ratio)
		split := broker.Split{New: decimal.NewFromFloat(newShares), Old: decimal.NewFromFloat(oldShares)}
		source := ledger.SplitInPosition(position.PositionID)
		if err := a.noteSplitOnTerms(position.Symbol, split, source); err != nil {
			a.noteUnchecked(position.Symbol, err)
			return
		}
	}
	t.Basis = ledger.Basis{Quantity: position.Quantity, AveragePrice: position.AveragePrice}
}

// restatementRatio finds the split, as new shares for one old, that takes a position from its last size to this one.
// A split keeps quantity × average price; a purchase raises it, and a sale lowers it.
func restatementRatio(t *ledger.TrackedPosition, now broker.Position, history ledger.SymbolHistory) (float64, bool) {
	const (
		smallest = 0.039 // as a logarithm: 4 new shares for each 100
		rounding = 0.01  // of an average price, at most
	)
	oldQuantity, oldAverage := t.Basis.Quantity.InexactFloat64(), t.Basis.AveragePrice.InexactFloat64()
	quantity, average := now.Quantity.InexactFloat64(), now.AveragePrice.InexactFloat64()
	if min(oldQuantity, oldAverage, quantity, average) <= 0 || quantity == oldQuantity {
		return 0, false
	}
	byQuantity, byAverage, price := quantity/oldQuantity, oldAverage/average, now.CurrentPrice.InexactFloat64()
	size, addedCost := distance(byQuantity, 1), quantity*average-oldQuantity*oldAverage
	traded := price > 0 && math.Abs(addedCost-(quantity-oldQuantity)*price) < math.Abs(addedCost)
	keepsCost := size > smallest && distance(byQuantity, byAverage) < min(rounding, size/20) && !traded

	// A fraction of a share is paid out in cash. A sale can look the same, so the price must show the split too.
	usual, isUsual := actions.UsualSplit(byAverage, rounding)
	lost := oldQuantity*usual - quantity
	priceShows := price > 0 && distance(history.Price.InexactFloat64()/price, usual) < distance(1, usual)/2 ||
		history.Jump > 0 && distance(history.Jump, usual) < distance(1, usual)/2
	if isUsual && math.Abs(lost) < 1 && (keepsCost || priceShows && t.LeftByFills.Equal(t.Quantity)) {
		return usual, true
	}
	return byQuantity, keepsCost
}

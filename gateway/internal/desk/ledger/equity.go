package ledger

import (
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/store"
)

// equityEvery is how often a change in open profit alone is stored, so that most polls write nothing.
const equityEvery = 5 * time.Minute

// EquityDay is an account's result on one UTC day. Its JSON is a stored format.
type EquityDay struct {
	// Day counts from 1970. OnBars is set if it is on the clock of bar files.
	Day    int64 `json:"day"`
	OnBars bool  `json:"onBars,omitempty"`
	// Gain is the change in realised and open profit, after costs. Deposits and withdrawals are no part of it.
	Gain api.Decimal `json:"gain"`
	// Equity and Positions, a count, are as last seen on that day.
	Equity    api.Decimal `json:"equity"`
	Positions int         `json:"positions,omitempty"`
}

// EquityMark is the account as it was when its equity was last stored. Its JSON is a stored format.
type EquityMark struct {
	At        time.Time   `json:"at"`
	Day       int64       `json:"day"`
	Profit    api.Decimal `json:"profit"`
	Positions int         `json:"positions,omitempty"`
}

// View is an account as last reconciled, for a review.
type View struct {
	api.AccountHeader
	// Account is not to be relied on if Problem says why it, or its fills, could not be read.
	Account broker.Account
	Problem string
	Now     time.Time
	// Today is the present day, with the gain that has yet to be stored.
	Today EquityDay
}

func (st State) profit(account *broker.Account) api.Decimal {
	return st.NetRealised.Add(account.UnrealizedPnl)
}

// Today gives the account's present day, with its gain since the last mark.
func (l *Ledger) Today(account *broker.Account) EquityDay {
	today := EquityDay{Day: l.Now().Unix() / api.Day, Equity: account.Equity, Positions: len(account.Positions)}
	if clock := account.Losses; clock != nil && clock.OnBars {
		today.Day, today.OnBars = clock.Now.Unix()/api.Day, true
	}
	if mark := l.State.EquityMark; mark != nil {
		today.Gain = l.State.profit(account).Sub(mark.Profit)
	}
	return today
}

// RecordEquity adds to the daily history. The account must have been read together with its fills.
func (l *Ledger) RecordEquity(account *broker.Account) error {
	today, mark := l.Today(account), l.State.EquityMark
	moved := !today.Gain.IsZero()
	switch {
	case mark == nil:
		if err := l.noteOpening(account); err != nil {
			return err
		}
	case today.Positions != mark.Positions, today.Day != mark.Day && (moved || today.Positions > 0),
		moved && (today.OnBars || l.HasPendingFills() || l.Now().Sub(mark.At).Abs() >= equityEvery):
		l.equity = append(l.equity, today)
	default:
		return nil
	}
	l.State.EquityMark = &EquityMark{
		At: l.Now(), Day: today.Day, Profit: l.State.profit(account), Positions: today.Positions,
	}
	return nil
}

// noteOpening marks where the history begins, unless nothing came before it.
func (l *Ledger) noteOpening(account *broker.Account) error {
	earlier, err := ReadRecords(l.Store, l.Key, 0, 1)
	if err != nil || len(earlier)+len(account.Positions) == 0 && !l.HasPendingFills() {
		return err
	}
	opening := new(Opening)
	for _, p := range account.Positions {
		opening.Positions = append(opening.Positions,
			Held{p.PositionID, p.Symbol, p.Side.Gain(api.Decimal{}, p.Quantity)})
	}
	l.AddNote("", "", Note{Opening: opening})
	return nil
}

func (l *Ledger) saveEquity(tx *store.Tx) error {
	const selectDay = `SELECT day, body FROM equity_days WHERE account = ? AND on_bars = ? AND day = ?`
	for _, day := range l.equity {
		stored, err := store.Select[EquityDay](tx, selectDay, l.Key, day.OnBars, day.Day)
		if err != nil {
			return err
		}
		if len(stored) > 0 {
			day.Gain = day.Gain.Add(stored[0].Body.Gain)
		}
		err = tx.Exec(`REPLACE INTO equity_days VALUES (?, ?, ?, ?)`, l.Key, day.OnBars, day.Day, store.Document(day))
		if err != nil {
			return err
		}
	}
	return nil
}

// ReadEquity returns an account's days, oldest first.
func ReadEquity(db *store.Store, account string) ([]EquityDay, error) {
	rows, err := store.Query[EquityDay](db, `SELECT day, body FROM equity_days WHERE account = ? ORDER BY day`, account)
	return store.Bodies(rows), err
}

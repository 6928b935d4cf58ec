// Package runner trades a backtest's spec unattended. It applies the intents of package strategy to the desk, as the
// backtester applies them to its simulator. docs/runs.md has the rules.
//
// # What is stored
//
// A run has a definition, which never changes, and a state: its cash, a book for each symbol, and the orders that it
// is still working at. Each close adds a decision, with the bars and values that it saw. Each intent, and each fill
// that the run did not order, adds an order, with the price that the backtest would have had and what became of it.
// A commit writes all of these in one transaction.
//
// # Why a crash repeats nothing and loses nothing
//
// The state is committed before every call to the desk, and an order's clientOrderID comes from its run, symbol, bar
// and action. So after a crash the run finds each order in the desk's ledger, or knows that it was never sent.
// Positions and cash come only from the ledger's fills, whose cursor is part of the state. Bars that were passed
// without a commit caused no order, and are decided again.
//
// The account's owner drives its runs (Service.Watch). Each turn holds the run's lock, as stop_strategy does from any
// process, and a commit fails if another process has changed the state.
//
// # One bar
//
// The bars of one period, across the symbols, are a row. run.advance takes each complete row in turn:
//
//   - open (open.go) makes the exits, waits for them, and then sizes and sends the entries. An allocation first turns
//     its weights into such orders (allocation.go).
//   - close (close.go) books the fills (fills.go), cancels the entries whose bar is over, advances the positions, and
//     stores the decision. levels.go then moves the stops at the desk, and hedge.go keeps pairs in step.
//
// # Before and beside the trading
//
// A new run is backtested as its account would trade it, and refused if it cannot work (preview.go). It may then wait
// for an operator (consent.go). get_strategies backtests it over its own life, to explain its drift (drift.go).
//
// # Two clocks
//
// On the wall clock, the open comes by the calendar, and is priced by the broker's quotes. A row that closes while its
// orders are unsent shows downtime: its entries lapse, and its exits stay until they are made.
//
// On the bars' clock (a paper account on bar files, and Replay), a row's open comes when the row does. The run stores
// a paper.Pace, beyond which the paper broker does not read, and moves it to each open and close in turn. The desk is
// called only for a row in which something can fill, so any other costs just its decision.
package runner

package runner

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/store"
)

// Where the account asks for approval, a run waits for an operator's decision on a record in the desk's ledger.
// That record is the only proof of consent, and the run follows it.

// approval is what a run asks an operator with.
type approval struct {
	// ID is the record's clientOrderID. It is random, so that no caller can have used it for an order.
	ID       string               `json:"id"`
	Backtest *api.BacktestSummary `json:"backtest,omitempty"`
}

// admit refuses a new run that cannot work, and has it await approval if its account asks for that.
func (r *run) admit(account *desk.Inspection) error {
	if r.Mode == api.Live && !account.HasLastingWatcher() {
		return api.Errorf(api.Unsupported, "account %s is live, and this process exits when its client does, so "+
			"nothing would make the run's exits; run tickside serve or tickside gateway with --enable-write, and "+
			"start it there. Nothing was started", r.AccountKey)
	}
	r.Terms, r.OtherEquity = r.terms.TermsFor(r.Symbols), account.State().Equity.Sub(r.Capital).InexactFloat64()
	if err := r.checkFeatures(account); err != nil {
		return err
	}
	tested, warnings, err := r.preview()
	r.Warnings = append(r.Warnings, warnings...)
	if account.AsksApproval() {
		r.Approval = &approval{ID: "run-approval-" + rand.Text(), Backtest: tested}
		r.Status = api.RunPendingApproval
		r.Reason = "an operator must approve it with approve_order; nothing is traded yet"
	}
	return err
}

// approvalRecord reads the record of a run that has an Approval. It is nil until the run has asked.
func (r *run) approvalRecord() (*ledger.Order, error) {
	return ledger.ReadOrder(r.service.Store, r.AccountKey, r.Approval.ID)
}

// askApproval puts a run that awaits approval before the operators, unless that has been done.
func (r *run) askApproval() error {
	if r.Status != api.RunPendingApproval {
		return nil
	}
	if record, err := r.approvalRecord(); record != nil || err != nil {
		return err
	}
	spec := r.Spec
	spec.Cash, spec.Data.From, spec.Data.To = 0, api.Moment{}, api.Moment{} // these do not apply to a run
	proposal := &api.RunProposal{
		Spec: json.RawMessage(store.Document(spec)), Symbols: r.Symbols, Capital: r.Capital, Currency: r.Currency,
		MaxDrawdownPct: r.MaxDrawdownPct, Limits: r.Terms.Limits,
	}
	if r.Approval.Backtest != nil {
		proposal.Backtest = json.RawMessage(store.Document(r.Approval.Backtest))
	}
	return r.service.Desk.AskToRun(r.ctx, r.AccountKey, &desk.RunConsent{
		ID: r.Approval.ID, RunID: r.RunID, Requester: r.Requester, Proposal: proposal, Summary: r.proposalSummary(),
		Warnings: r.Warnings,
	})
}

func (r *run) proposalSummary() string {
	symbols := strings.Join(firstFew(r.Symbols, mostSymbols), ", ")
	if more := len(r.Symbols) - mostSymbols; more > 0 {
		symbols += fmt.Sprintf(" and %d more", more)
	}
	pause, backtest := "It has no maxDrawdownPct.", "It could not be backtested."
	if r.MaxDrawdownPct > 0 {
		pause = fmt.Sprintf("It pauses at a drawdown of %v%%.", r.MaxDrawdownPct)
	}
	if tested := r.Approval.Backtest; tested != nil {
		backtest = fmt.Sprintf("Its backtest on %d bars from %s made %d trades and returned %.2f%%, "+
			"with a drawdown of %.2f%%.", tested.Bars, tested.From.Format(time.DateOnly), tested.Trades,
			tested.ReturnPct, tested.MaxDrawdownPct)
	}
	return fmt.Sprintf("this is not an order but the run %s, which would trade %s on %s bars with %s %s, within the "+
		"account's limits and without asking again. %s %s", r.RunID, symbols, r.compiled.Timeframe, r.Capital,
		r.Currency, pause, backtest)
}

// showApproval gives a waiting run's reply the operator's decision, which the account's owner may have yet to act on.
func (r *run) showApproval(shown *api.Run) {
	if r.Status != api.RunPendingApproval {
		return
	}
	switch record, err := r.approvalRecord(); {
	case err != nil || record == nil: // it is about to ask
	case record.Status == api.Filled:
		shown.Status, shown.Reason = api.RunRunning, ""
	case record.Status.Final():
		shown.Status, shown.Reason = api.RunStopped, notApproved(record)
	default:
		shown.OrderID = record.OrderID
	}
}

func notApproved(record *ledger.Order) string {
	return "it was not approved: " + cmp.Or(record.Reason, "its request was "+string(record.Status))
}

// followApproval starts or ends a run that awaits approval, once that has been decided.
func (r *run) followApproval() error {
	if err := r.askApproval(); err != nil {
		return err
	}
	record, err := r.approvalRecord()
	switch {
	case err != nil || record == nil || !record.Status.Final():
		return err
	case record.Status != api.Filled:
		r.Status, r.Reason, r.Ended = api.RunStopped, notApproved(record), true
		r.StoppedAt = r.service.Now().UTC().Truncate(time.Second)
		return r.commit()
	}
	// It begins with the newest bar, so those that closed while it waited are neither traded nor counted as downtime.
	if err := r.loadAccount(); err != nil {
		return err
	}
	revision, cursor := r.revision, r.Cursor
	if err := r.readStart(); err != nil {
		return err // its revision is now 0, so the stored state is read again
	}
	r.revision, r.Cursor = revision, cursor
	return r.commit()
}

// withdrawApproval cancels the request of a run that was stopped before anyone decided on it.
func (r *run) withdrawApproval() error {
	if r.Approval == nil {
		return nil
	}
	record, err := r.approvalRecord()
	if err != nil || record == nil || record.Status.Final() {
		return err
	}
	ctx, err := r.deskContext()
	if err == nil {
		request := &api.CancelRequest{OrderID: api.List{record.OrderID}, AccountRef: r.account()}
		_, err = r.service.Desk.CancelOrder(ctx, request)
	}
	return err
}

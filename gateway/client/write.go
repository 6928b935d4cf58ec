package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
)

const (
	// defaultSearch is less than the time that a draining sidecar allows beyond its time-out.
	defaultSearch = 4 * time.Second
	searchEvery   = 100 * time.Millisecond
)

// checkWith names the tool that shows whether a write without an id took effect.
var checkWith = map[string]string{
	api.ModifyOrder.Name:    api.GetOrders.Name,
	api.CancelOrder.Name:    api.GetOrders.Name,
	api.ApproveOrder.Name:   api.GetOrders.Name,
	api.RejectOrder.Name:    api.GetOrders.Name,
	api.SettleOrder.Name:    api.GetOrders.Name,
	api.ModifyPosition.Name: api.GetPositions.Name,
	api.HaltTrading.Name:    api.GetSystemStatus.Name,
	api.ResumeTrading.Name:  api.GetSystemStatus.Name,
	api.StartStrategy.Name:  api.GetStrategies.Name,
	api.StopStrategy.Name:   api.GetStrategies.Name,

	api.AddSymbolsToPortfolio.Name:      api.GetPortfolioSymbols.Name,
	api.RemoveSymbolsFromPortfolio.Name: api.GetPortfolioSymbols.Name,
	api.DeleteTradeReflection.Name:      api.RecallAgentMemories.Name,
	api.SaveTradeReflection.Name:        api.RecallAgentMemories.Name,
	api.SetAlert.Name:                   api.GetAlerts.Name,
	api.DeleteAlert.Name:                api.GetAlerts.Name,

	api.SetLinkedSymbol.Name:   api.GetLinkedSymbol.Name,
	api.SetLayout.Name:         api.GetLayout.Name,
	api.SaveLayout.Name:        api.GetWorkspace.Name,
	api.LoadLayout.Name:        api.GetLayout.Name,
	api.SetLayoutCommands.Name: api.GetLayoutCommands.Name,
	api.DrawOnChart.Name:       api.GetWorkspace.Name,
}

// write sends an operation once, and never reports as failed one that may have
// happened. order is nil unless the operation may create one.
func (c *Client) write(ctx context.Context, spec api.Spec, body []byte, order api.Idempotent) ([]byte, error) {
	attempt := &call{name: spec.Name, body: body, via: c.writes, timeout: c.options.Timeout}
	reply, err := c.send(ctx, attempt)
	if err == nil && order != nil {
		err = c.checkOrder(reply)
	}
	if err == nil {
		return reply, nil
	}
	// A proxy whose error page is missing also answers 404, after the call has run. So a 404 proves nothing.
	failure, noRoute := api.AsError(err), errors.Is(err, errNoRoute)
	checker := cmp.Or(checkWith[spec.Name], "a tool that reads")
	switch {
	case !attempt.mayHaveRun.Load():
		return nil, api.Errorf(failure.Code, "this call sent nothing, so it is safe to repeat: %s", failure.Message).
			Because(err)
	case noRoute && order == nil:
		return nil, api.Errorf(api.Unsupported, "%s. If a proxy gave that answer, the call may have taken effect; "+
			"check with %s", failure.Message, checker).
			Because(err)
	case !noRoute && isDefinite(failure):
		return nil, withRetryID(failure, order)
	case order == nil:
		return nil, api.Errorf(api.OutcomeUnknown, "%s may or may not have taken effect; "+
			"check with %s before trying again. Its reply was lost: %s",
			spec.Name, checker, failure.Message).
			Because(err)
	}
	reply, err = c.search(ctx, order)
	if errors.Is(err, errNoTrace) {
		err = api.Errorf(api.OutcomeUnknown, "the order may or may not have been placed. "+
			"Its reply was lost: %s", failure.Message).
			Because(failure)
	}
	if err != nil {
		return nil, withRetryID(api.AsError(err), order)
	}
	return reply, nil
}

// checkOrder refuses a JSON object that is not an order, such as a proxy's {"ok":true}.
func (c *Client) checkOrder(reply []byte) error {
	var order struct {
		OrderID string     `json:"orderID"`
		Status  api.Status `json:"status"`
	}
	if json.Unmarshal(reply, &order) != nil || order.OrderID == "" || order.Status == "" {
		return c.unavailable("gave a reply that is not an order; check that --gateway is right")
	}
	return nil
}

// isDefinite reports whether a failure is the gateway's decision, rather than a call that broke off midway.
func isDefinite(failure *api.Error) bool {
	if !failure.Code.Known() { // another engine's refusal, or a proxy's account of an outage
		return failure.Status() < http.StatusInternalServerError
	}
	return !slices.Contains([]api.Code{api.GatewayUnavailable, api.Internal, api.Timeout, api.Cancelled}, failure.Code)
}

// withRetryID makes sure that an unknown outcome says which id to retry with.
func withRetryID(failure *api.Error, order api.Idempotent) *api.Error {
	if order == nil || failure.Code != api.OutcomeUnknown {
		return failure
	}
	failure.ClientOrderID = cmp.Or(failure.ClientOrderID, order.Identity().ClientOrderID)
	if quoted := strconv.Quote(failure.ClientOrderID); !strings.Contains(failure.Message, quoted) {
		failure.Message = fmt.Sprintf(
			"%s. Retry the same call with clientOrderID %s, which cannot place it twice; never use a new id",
			strings.TrimSuffix(failure.Message, "."),
			quoted,
		)
	}
	return failure
}

var errNoTrace = errors.New("the gateway did not report the order's outcome")

// search asks what became of an order until the gateway says or time runs out. It bypasses
// the breaker, which the same outage may have opened. "Not found" is no proof: the order may be on its way.
func (c *Client) search(ctx context.Context, order api.Idempotent) ([]byte, error) {
	body, err := json.Marshal(api.FindOrderRequest{Idempotency: *order.Identity(), Fingerprint: order.Fingerprint()})
	if err != nil {
		return nil, errNoTrace
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.options.SearchFor, defaultSearch))
	defer cancel()
	for ctx.Err() == nil {
		reply, err := c.post(ctx, &call{name: api.FindOrder.Name, body: body, via: c.writes, timeout: probeTimeout})
		if err == nil && c.checkOrder(reply) == nil || isAboutTheOrder(err) {
			// An answer resets the breaker's failure count, or a few lost replies would block later orders.
			c.observe(nil)
			_, _ = c.breaker.Execute(func() ([]byte, error) { return nil, nil })
			return reply, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(searchEvery):
		}
	}
	return nil, errNoTrace
}

// isAboutTheOrder reports whether a failure is the lost call's result, and not the search's own.
func isAboutTheOrder(err error) bool {
	failure, ok := errors.AsType[*api.Error](err)
	return ok && (failure.OrderID != "" ||
		slices.Contains([]api.Code{api.RiskRejected, api.BrokerRejected, api.Conflict, api.PossibleDuplicate,
			api.OutcomeUnknown}, failure.Code))
}

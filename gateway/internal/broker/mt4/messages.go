package mt4

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// command is one of the EA's, with how its success message and its error types start.
type command struct{ name, success, failure string }

var (
	openOrder   = command{"OPEN_ORDER", "Successfully sent order ", "OPEN_ORDER"}
	modifyOrder = command{"MODIFY_ORDER", "Successfully modified order ", "MODIFY_ORDER"}
	closeOrder  = command{"CLOSE_ORDER", "Successfully closed order: ", "CLOSE_ORDER"}
	subscribe   = command{"SUBSCRIBE_SYMBOLS", "Successfully subscribed to: ", "SUBSCRIBE_SYMBOL"}
	getBars     = command{"GET_HISTORIC_DATA", "Successfully read historic data", "HISTORIC_DATA"}
	getTrades   = command{"GET_HISTORIC_TRADES", "Successfully read historic trades", "HISTORIC_TRADES"}
)

type message struct {
	Text        string `json:"message"`
	ErrorType   string `json:"error_type"`
	Description string `json:"description"`
}

func (m message) failed() bool { return m.ErrorType != "" }

// cause is the terminal's own text for an error code, which ends a description.
func (m message) cause() string {
	_, cause, _ := strings.Cut(m.Description, ": ")
	return cause
}

// opened is the ticket that a successful OPEN_ORDER names, or 0.
func (m message) opened() int64 {
	digits, _, _ := strings.Cut(strings.TrimPrefix(m.Text, openOrder.success), ":")
	number, _ := strconv.ParseInt(digits, 10, 64)
	return number
}

// messageKeys marks the log's present end. The highest key would not do: keys count uptime, so they can start again.
func (t *session) messageKeys() ([]int64, error) {
	var log map[int64]message
	err := t.readIfAny(messagesFile, &log)
	return slices.Collect(maps.Keys(log)), err
}

// replyTo returns the last new message that answers a command, or nil.
func (t *session) replyTo(c command, seen []int64) (*message, error) {
	var log map[int64]message
	if err := t.readIfAny(messagesFile, &log); err != nil {
		return nil, err
	}
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(log))) {
		m := log[key]
		answers := strings.HasPrefix(m.Text, c.success) || strings.HasPrefix(m.ErrorType, c.failure) ||
			strings.HasPrefix(m.ErrorType, "WRONG_FORMAT")
		if answers && !slices.Contains(seen, key) {
			return &m, nil
		}
	}
	return nil, nil
}

// Causes, by how they start, after which nothing has changed. Any other, such
// as "trade timeout" or "no connection with trade server", leaves that open.
var (
	refusals = []string{
		"invalid trade parameters", "invalid price", "invalid stops", "invalid trade volume", "invalid ticket",
		"invalid function parameter",
		"market is closed", "trade is disabled", "not enough money", "price changed", "off quotes", "requote",
		"long positions only",
		"modification denied", "expirations are denied", "amount of open and pending orders", "hedging is prohibited",
		"prohibited by FIFO",
		"unknown symbol", "old version",
	}
	forbidden = []string{"trade is not allowed", "longs are not allowed", "shorts are not allowed"}
	loggedOut = []string{"invalid account", "account disabled", "not enough rights"}
	busy      = []string{
		"too frequent requests", "too many requests", "trade context is busy", "trade server is busy", "broker is busy",
	}
)

// asError classifies the reply to a write as broker.Writer asks.
func (m message) asError() error {
	among := func(causes []string) bool {
		return slices.ContainsFunc(causes, func(cause string) bool { return strings.HasPrefix(m.cause(), cause) })
	}
	code, advice := api.BrokerRejected, ""
	switch {
	case !m.failed():
		return nil
	case strings.Contains(m.ErrorType, "WRONG_FORMAT"):
		advice = "; install the current DWX Connect Expert Advisor"
	case m.ErrorType == "OPEN_ORDER_MAXIMUM_NUMBER" || m.ErrorType == "OPEN_ORDER_LOTSIZE_TOO_LARGE":
		advice = "; raise that limit in the Expert Advisor's inputs"
	// One of the EA's own checks.
	case !slices.Contains([]string{"OPEN_ORDER", "MODIFY_ORDER", "CLOSE_ORDER_TICKET"}, m.ErrorType):
	case among(refusals):
	case among(forbidden):
		advice = "; turn on AutoTrading, allow live trading in the Expert Advisor, and run it on one chart only"
	case among(loggedOut):
		code, advice = api.BrokerUnavailable, "; log in again in the terminal, with the trading password"
	case among(busy):
		code, advice = api.BrokerUnavailable, "; try again shortly"
	default:
		code = api.OutcomeUnknown
	}
	return api.Errorf(code, "%s answered: %s%s", service, strings.TrimSuffix(httpclient.Redact(m.Description), "."),
		advice)
}

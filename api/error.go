// Package api holds the models that every surface validates with, and the
// contract between the sidecar and the gateway.
package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// Code names a kind of failure. Codes are stable; messages are not.
type Code string

// The error codes.
const (
	InvalidArgument    Code = "invalid_argument"
	InsufficientBars   Code = "insufficient_bars"
	Unauthorized       Code = "unauthorized"
	Forbidden          Code = "forbidden"
	NotFound           Code = "not_found"
	UnknownTool        Code = "unknown_tool"
	UnknownSymbol      Code = "unknown_symbol"
	TooLarge           Code = "too_large"
	SlowClient         Code = "slow_client"
	RateLimited        Code = "rate_limited"
	Unsupported        Code = "unsupported"
	BadData            Code = "bad_data"
	Cancelled          Code = "cancelled"
	Internal           Code = "internal"
	FeedUnavailable    Code = "feed_unavailable"
	GatewayUnavailable Code = "gateway_unavailable"
	Overloaded         Code = "overloaded"
	Timeout            Code = "timeout"

	RiskRejected      Code = "risk_rejected"
	BrokerRejected    Code = "broker_rejected"
	BrokerUnavailable Code = "broker_unavailable"
	StoreUnavailable  Code = "store_unavailable"
	Conflict          Code = "conflict"
	PossibleDuplicate Code = "possible_duplicate"
	OutcomeUnknown    Code = "outcome_unknown"

	ProviderUnavailable Code = "provider_unavailable"
)

// statusClientClosed is nginx's status for a caller that went away.
const statusClientClosed = 499

var statuses = map[Code]int{
	InvalidArgument:    http.StatusBadRequest,
	InsufficientBars:   http.StatusBadRequest,
	Unauthorized:       http.StatusUnauthorized,
	Forbidden:          http.StatusForbidden,
	NotFound:           http.StatusNotFound,
	UnknownTool:        http.StatusNotFound,
	UnknownSymbol:      http.StatusNotFound,
	TooLarge:           http.StatusRequestEntityTooLarge,
	SlowClient:         http.StatusRequestTimeout,
	RateLimited:        http.StatusTooManyRequests,
	Unsupported:        http.StatusUnprocessableEntity,
	BadData:            http.StatusUnprocessableEntity,
	Cancelled:          statusClientClosed,
	Internal:           http.StatusInternalServerError,
	FeedUnavailable:    http.StatusBadGateway,
	GatewayUnavailable: http.StatusServiceUnavailable,
	Overloaded:         http.StatusServiceUnavailable,
	RiskRejected:       http.StatusUnprocessableEntity,
	BrokerRejected:     http.StatusUnprocessableEntity,
	BrokerUnavailable:  http.StatusBadGateway,
	StoreUnavailable:   http.StatusServiceUnavailable,
	Conflict:           http.StatusConflict,
	PossibleDuplicate:  http.StatusConflict,
	OutcomeUnknown:     http.StatusGatewayTimeout,
	Timeout:            http.StatusGatewayTimeout,

	ProviderUnavailable: http.StatusServiceUnavailable,
}

// Status is the HTTP status that goes with the code.
func (c Code) Status() int {
	if status, ok := statuses[c]; ok {
		return status
	}
	return http.StatusInternalServerError
}

// Known reports whether the code is one of ours. Another gateway may have its own.
func (c Code) Known() bool {
	_, ok := statuses[c]
	return ok
}

// Error is a failure that is fit to show to the caller. It is also the body
// of a failed HTTP call.
type Error struct {
	Success bool   `json:"success" jsonschema:"Always false."`
	Message string `json:"error" jsonschema:"What went wrong and what to do next."`
	Code    Code   `json:"code" jsonschema:"A stable, machine-readable error code."`
	Field   string `json:"field,omitempty" jsonschema:"The path of the invalid argument."`

	Mode          Mode        `json:"mode,omitempty" jsonschema:"For an order: paper, practice or live."`
	OrderID       string      `json:"orderID,omitempty" jsonschema:"The order that this error is about."`
	ClientOrderID string      `json:"clientOrderID,omitempty" jsonschema:"The ID to look up or retry with."`
	Violations    []Violation `json:"violations,omitempty" jsonschema:"For risk_rejected: every risk rule that the order violated."`
	Suggestions   []string    `json:"suggestions,omitempty" jsonschema:"For unknown_symbol: the closest known symbols."`

	cause  error
	status int // under which it came from a gateway
}

// Errorf makes an Error with a formatted message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// At names the argument at fault.
func (e *Error) At(field string) *Error {
	e.Field = field
	return e
}

// Suggesting names the symbols that may have been meant, if there are any, and ends the message by asking.
func (e *Error) Suggesting(symbols []string) *Error {
	if len(symbols) > 0 {
		e.Suggestions = symbols
		e.Message += ". Did you mean " + strings.Join(symbols, " or ") + "?"
	}
	return e
}

// Because attaches a cause, for logs and errors.As. Callers never see it.
func (e *Error) Because(cause error) *Error {
	e.cause = cause
	return e
}

// CameWith records the HTTP status under which a gateway sent the failure.
func (e *Error) CameWith(status int) *Error {
	e.status = status
	return e
}

// Status is the code's HTTP status. A gateway's own code keeps the one it came with, if that is a failure's.
func (e *Error) Status() int {
	if !e.Code.Known() && e.status >= http.StatusBadRequest {
		return e.status
	}
	return e.Code.Status()
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// AsError returns err's Error. Anything else may hold secrets, so it is masked.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	switch {
	case errors.Is(err, context.Canceled):
		return Errorf(Cancelled, "the call was cancelled").Because(err)
	case errors.Is(err, context.DeadlineExceeded):
		return Errorf(Timeout, "the call timed out; request less data, or raise REQUEST_TIMEOUT").Because(err)
	}
	return Errorf(Internal, "internal error; the server's log has the cause").Because(err)
}

// HasCode reports whether err is an Error with that code.
func HasCode(err error, code Code) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Code == code
}

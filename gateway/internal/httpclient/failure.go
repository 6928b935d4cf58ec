package httpclient

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-resty/resty/v2"

	"github.com/tickside/tickside/api"
)

// longestCoolDown is Binance's longest ban.
const longestCoolDown = 72 * time.Hour

// Fault is a service's own report of a failure.
type Fault struct {
	// Reason is in the service's words. The client redacts it.
	Reason string
	// Code is empty to go by the status, or one of:
	//
	//   - the code of a 401 in package api: the credentials were refused. The error says what to renew.
	//   - api.RateLimited: as a 429.
	//   - api.BrokerRejected: refused, and nothing changed.
	//   - api.BrokerUnavailable: out of service, and nothing changed.
	//   - api.OutcomeUnknown: a write may have been carried out.
	//   - api.UnknownSymbol, api.NotFound, api.Unsupported: a read fails with that code, and a write is rejected.
	Code api.Code
	// RetryAfter is the pause that a rate limit asks for, if not in Retry-After.
	RetryAfter time.Duration
}

// failure is a failed attempt. Its code is as for a write, or one that only a read can have.
type failure struct {
	code api.Code
	// message may hold outside text; advice is our own.
	message, advice string
	// retryable is set if another attempt may do better.
	retryable bool
	// unsent is set if the service was not asked.
	unsent bool
}

func notSent(format string, args ...any) *failure {
	return &failure{code: api.BrokerUnavailable, message: fmt.Sprintf(format, args...), unsent: true}
}

func (f *failure) readError() error {
	if f.code == api.OutcomeUnknown || f.code == api.BrokerRejected {
		return api.Errorf(api.BrokerUnavailable, "%s", f.message)
	}
	return api.Errorf(f.code, "%s", f.message)
}

func (f *failure) writeError() error {
	if f.code == api.OutcomeUnknown || f.code == api.BrokerUnavailable {
		return api.Errorf(f.code, "%s", f.message)
	}
	return api.Errorf(api.BrokerRejected, "%s", f.message)
}

func transportFailure(err error, connected bool) *failure {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	switch {
	case !connected:
		return &failure{code: api.BrokerUnavailable, message: "cannot be reached: " + err.Error(), retryable: true}
	case errors.Is(err, context.DeadlineExceeded):
		return &failure{code: api.OutcomeUnknown, message: "did not answer in time"}
	case errors.Is(err, resty.ErrResponseBodyTooLarge):
		return &failure{code: api.OutcomeUnknown, message: "sent a reply that is too large"}
	}
	return &failure{
		code: api.OutcomeUnknown, message: "was cut off before it answered: " + err.Error(), retryable: true,
	}
}

// classify returns nil for a reply that reports success.
func (c *Client) classify(reply Reply, class Class) *failure {
	page := !c.service.XML && bytes.HasPrefix(bytes.TrimSpace(reply.Body), []byte("<")) &&
		!bytes.HasPrefix(reply.Body, []byte("<?xml"))
	var fault *Fault
	if c.service.Explain != nil {
		fault = c.service.Explain(reply)
	}
	recognised := fault != nil
	if !recognised {
		if reply.Status/100 == 2 && !page {
			return nil
		}
		fault = &Fault{Reason: string(reply.Body)}
		if page {
			fault.Reason = "a web page in place of data"
		}
	}
	failed := &failure{
		code:    cmp.Or(fault.Code, codeOfStatus(reply.Status, recognised)),
		message: strings.TrimSuffix(fmt.Sprintf("answered %d: %s", reply.Status, fault.Reason), ": "),
	}
	asked := min(cmp.Or(retryAfter(reply.Header), fault.RetryAfter), longestCoolDown)
	switch failed.code {
	case api.Unauthorized:
		failed.code, failed.advice =
			api.BrokerUnavailable, "; it refuses the credentials: "+cmp.Or(c.service.Renew, "check them in the config")
	case api.RateLimited:
		length := cmp.Or(asked, c.service.CoolDown, time.Second)
		c.limits.coolDown(class, length, asked > 0)
		failed.code, failed.retryable = api.BrokerUnavailable, true
		failed.advice = "; its rate limit is reached, so try again in " + wholeSeconds(length)
	case api.BrokerUnavailable, api.OutcomeUnknown:
		failed.retryable = reply.Status >= http.StatusInternalServerError
		if failed.retryable && asked > 0 {
			c.limits.coolDown(class, asked, true)
		}
	}
	return failed
}

// codeOfStatus trusts a 4xx only with the service's own error in it, as a proxy
// may answer in its place after passing the request on.
func codeOfStatus(status int, recognised bool) api.Code {
	switch {
	case status == http.StatusUnauthorized:
		return api.Unauthorized
	case status == http.StatusTooManyRequests:
		return api.RateLimited
	case !recognised || status/100 != 4 || status == http.StatusRequestTimeout:
		return api.OutcomeUnknown
	case status == http.StatusNotFound:
		return api.NotFound
	}
	return api.BrokerRejected
}

// retryAfter reads seconds or a date; 0 is neither.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, time.Millisecond)
	}
	if date, err := http.ParseTime(text); err == nil {
		return max(time.Until(date), time.Millisecond)
	}
	return 0
}

func wholeSeconds(length time.Duration) string {
	return max(length.Round(time.Second), time.Second).String()
}

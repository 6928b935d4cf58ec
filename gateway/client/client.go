// Package client is the client through which the sidecar calls the gateway.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-resty/resty/v2"
	"github.com/sony/gobreaker/v2"

	"github.com/tickside/tickside/api"
)

const (
	readRetries  = 2
	firstBackoff = 20 * time.Millisecond
	dialTimeout  = 2 * time.Second
	// The breaker opens after tripAfter failures in a row, and lets a call through again after reopenAfter.
	tripAfter   = 3
	reopenAfter = time.Second
)

// Options configure a Client.
type Options struct {
	URL string
	// Token returns the bearer token. It is asked before every call.
	Token func() (string, error)
	// Timeout bounds a call, retries included.
	Timeout time.Duration
	// SearchFor is how much longer a call looks for an order whose reply was lost; 0 is the default.
	SearchFor time.Duration
	// Handler, if set, is an embedded gateway that answers in place of URL.
	Handler http.Handler
}

// Client calls one gateway. It is safe for concurrent use.
type Client struct {
	options Options
	address string // for messages: no user name, password or path
	// Writes have their own resty client so that no setting can ever resend one.
	reads, writes *resty.Client
	breaker       *gobreaker.CircuitBreaker[[]byte]

	mutex    sync.Mutex
	lastSeen healthState
}

// NewClient checks the options. It does not contact the gateway.
func NewClient(options Options) (*Client, error) {
	pooled := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSHandshakeTimeout: dialTimeout,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true,
	}
	// A pooled connection may have died unnoticed, and a write that failed on one could have arrived or
	// not. On a new one, a gateway that has gone is a failed dial; and net/http never resends on a new one.
	unpooled := pooled.Clone()
	unpooled.DisableKeepAlives = true
	var forReads, forWrites http.RoundTripper = pooled, unpooled
	if options.Handler != nil {
		forReads, forWrites, options.URL = handlerTransport{
			options.Handler,
		}, handlerTransport{
			options.Handler,
		}, "http://embedded"
	}
	parsed, err := url.Parse(options.URL)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("--gateway must be a URL such as http://127.0.0.1:8081")
	}
	newResty := func(transport http.RoundTripper) *resty.Client {
		return resty.NewWithClient(&http.Client{Transport: transport}).
			SetBaseURL(options.URL).
			SetRedirectPolicy(resty.NoRedirectPolicy()).
			SetLogger(noLogger{}).
			SetHeader("Content-Type", "application/json")
	}
	c := &Client{options: options, address: parsed.Scheme + "://" + parsed.Host, writes: newResty(forWrites)}
	c.reads = newResty(forReads).
		SetRetryCount(readRetries).SetRetryWaitTime(firstBackoff).SetRetryMaxWaitTime(8 * firstBackoff).
		AddRetryCondition(func(response *resty.Response, err error) bool {
			return err != nil || response.StatusCode() >= 500 && refusal(response) == nil
		})
	c.breaker = gobreaker.NewCircuitBreaker[[]byte](gobreaker.Settings{
		Timeout:      reopenAfter,
		ReadyToTrip:  func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= tripAfter },
		IsSuccessful: func(err error) bool { return !api.HasCode(err, api.GatewayUnavailable) },
		IsExcluded:   func(err error) bool { return errors.Is(err, context.Canceled) || errors.Is(err, errNoRoute) },
	})
	return c, nil
}

// Forward runs an operation on the gateway and returns its result as JSON.
func Forward(ctx context.Context, c *Client, operation api.Spec, input any) ([]byte, error) {
	return c.run(ctx, operation, input, false)
}

// run reads the reply as bytes if binary is set, and otherwise as JSON.
func (c *Client) run(ctx context.Context, operation api.Spec, input any, binary bool) ([]byte, error) {
	order, isOrder := input.(api.Idempotent)
	if isOrder && operation.Effect.Writes {
		order.Identity().EnsureID()
	}
	body, err := json.Marshal(input)
	if err != nil {
		return nil, err
	}
	if operation.Effect.Writes {
		return c.write(ctx, operation, body, order)
	}
	return c.send(
		ctx,
		&call{name: operation.Name, body: body, via: c.reads, timeout: c.options.Timeout, binary: binary},
	)
}

// Call runs an operation on the gateway and decodes its result.
func Call[In, Out any](ctx context.Context, c *Client, operation api.Operation[In, Out], input *In) (*Out, error) {
	_, binary := any((*Out)(nil)).(api.Binary)
	reply, err := c.run(ctx, operation.Spec, input, binary)
	if err != nil {
		return nil, err
	}
	return decode[Out](c, operation.Name, reply)
}

func decode[Out any](c *Client, name string, reply []byte) (output *Out, err error) {
	output = new(Out)
	if binary, ok := any(output).(api.Binary); ok {
		err = binary.Unpack(reply)
	} else {
		err = json.Unmarshal(reply, output)
	}
	if err != nil {
		return nil, c.unavailable("sent an invalid response to %s", name).Because(err)
	}
	return output, nil
}

// call is one request to the gateway.
type call struct {
	name    string
	body    []byte
	via     *resty.Client
	timeout time.Duration
	binary  bool // the result is an api.Binary

	// mayHaveRun is false only if the gateway certainly did not run the call.
	mayHaveRun atomic.Bool
}

// send makes a call, unless the breaker is open.
func (c *Client) send(ctx context.Context, call *call) ([]byte, error) {
	reply, err := c.breaker.Execute(func() ([]byte, error) {
		reply, err := c.post(ctx, call)
		c.observe(err)
		return reply, err
	})
	if errors.Is(err, gobreaker.ErrOpenState) || errors.Is(err, gobreaker.ErrTooManyRequests) {
		return nil, c.lastFailure()
	}
	return reply, err
}

func (c *Client) post(ctx context.Context, call *call) ([]byte, error) {
	token, err := c.options.Token()
	if err != nil {
		return nil, c.unavailable("cannot be called: %v", err)
	}
	bounded, cancel := context.WithTimeout(ctx, call.timeout)
	defer cancel()
	traced := httptrace.WithClientTrace(
		bounded,
		&httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { call.mayHaveRun.Store(true) }},
	)
	response, err := call.via.R().SetContext(traced).SetAuthToken(token).SetHeaders(api.CallerOf(ctx).Headers()).
		SetBody(call.body).Post(api.GatewayPrefix + call.name)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && bounded.Err() != nil:
		return nil, c.unavailable(
			"timed out after %s; check that it is running, or raise REQUEST_TIMEOUT",
			call.timeout,
		)
	case err != nil:
		return nil, c.unavailable(
			"is unreachable (%v); check that it is running and that --gateway is right",
			rootCause(err),
		)
	case response.StatusCode() == http.StatusUnauthorized:
		call.mayHaveRun.Store(false)
		return nil, c.unavailable("refused the token; give both roles the same --gateway-token or --gateway-token-file")
	}
	status := response.StatusCode()
	if call.binary && status == http.StatusOK {
		return response.Body(), nil
	}
	if result, ok := compactObject(response.Body()); ok && status == http.StatusOK {
		return result, nil
	}
	if refused := refusal(response); refused != nil {
		return nil, refused
	}
	if (status == http.StatusNotFound || status == http.StatusMethodNotAllowed) && call.name != api.GetStatus.Name {
		return nil, api.Errorf(api.Unsupported, "the gateway at %s does not offer %s (HTTP %d); "+
			"upgrade it, or check that --gateway is right",
			c.address, call.name, status).
			Because(errNoRoute)
	}
	return nil, c.unavailable(
		"answered HTTP %d with something that is not a result; check that --gateway is right",
		status,
	)
}

// errNoRoute is a plain 404 or 405. A proxy may have given it, so it shows the gateway neither up nor down.
var errNoRoute = errors.New("no such route")

// compactObject checks a reply and puts it on one line, as stdio needs.
func compactObject(body []byte) ([]byte, bool) {
	var compact bytes.Buffer
	err := json.Compact(&compact, body)
	return compact.Bytes(), err == nil && bytes.HasPrefix(compact.Bytes(), []byte("{"))
}

// refusal returns the gateway's own error, as opposed to a proxy's page.
func refusal(response *resty.Response) *api.Error {
	var refused api.Error
	if json.Unmarshal(response.Body(), &refused) == nil && refused.Code != "" {
		return refused.CameWith(response.StatusCode())
	}
	return nil
}

func (c *Client) unavailable(format string, args ...any) *api.Error {
	return api.Errorf(api.GatewayUnavailable, "the gateway at %s %s", c.address, fmt.Sprintf(format, args...))
}

// rootCause drops the wrappers, which quote the whole URL.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// noLogger stops resty from logging failures that the caller is told about.
type noLogger struct{}

func (noLogger) Errorf(string, ...any) {}
func (noLogger) Warnf(string, ...any)  {}
func (noLogger) Debugf(string, ...any) {}

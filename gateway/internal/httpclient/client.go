// Package httpclient calls an outside service within its rate limits. It retries reads, and writes at most once.
package httpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-resty/resty/v2"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/lease"
	"github.com/tickside/tickside/gateway/internal/recording"
)

const (
	readAttempts = 3
	firstBackoff = 100 * time.Millisecond
	// ReadTimeout leaves a call time to ask the next feed.
	ReadTimeout  = 5 * time.Second
	writeTimeout = 30 * time.Second
	// idleTimeout is short, as a write on a connection that died unnoticed has an unknown outcome.
	idleTimeout = 20 * time.Second
	replyBytes  = 16 << 20
)

// Service describes one outside service at one base URL.
type Service struct {
	// Name starts each error, as in "OANDA".
	Name string
	// URL is the base of every path. Its user, password and query are sent, and never shown.
	URL string
	// Domain, if set, is the service's own on the internet, where URL must be https.
	Domain string
	// Network, if set, is tcp4 or tcp6, for a service that checks the caller's address.
	Network string
	// Header goes with every request.
	Header map[string]string
	// Credentials, if set, gives headers whose values are never shown. It is asked
	// for each request, so a token can change. Its error is shown.
	Credentials func() (map[string]string, error)
	// Renew says what to do about refused credentials, as in "make a new token at …".
	Renew string
	// Limits has the rate of each class of request. A class with no entry has no limit.
	Limits map[Class]Limit
	// TakesOrders keeps a part of each limit free for entries, and another for exits.
	TakesOrders bool
	// CoolDown is the pause after a 429 that names none (default: a second).
	CoolDown time.Duration
	// XML is set if its replies are, so that one which starts with a tag is not taken for a web page.
	XML bool
	// Explain, if set, sees every reply. It returns nil unless the body holds the
	// service's own report of a failure, which it may do under any status.
	Explain func(Reply) *Fault
	// Recording, if it is on, is given every request and reply.
	Recording recording.Track
}

// Request is one call to a service.
type Request struct {
	// Method is GET if empty.
	Method string
	// Path starts with a slash. Build it with Path if any part of it varies.
	Path  string
	Query url.Values
	// TrailingSlash follows Path, which may not end in one: that is how an empty id looks.
	TrailingSlash bool
	// JSON or Form is the body, with any method.
	JSON any
	Form url.Values
	// Class and Weight (default: 1) say what it counts against.
	Class  Class
	Weight int
	// Timeout covers waits and retries (default: 5 s for a read, 30 s for a write).
	Timeout time.Duration
	// MaxBytes bounds the reply, once unzipped (default: 16 MiB).
	MaxBytes int
}

// Reply is a service's answer. Status is 0 if there was none.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Path fills each %s of format with one escaped segment.
func Path(format string, segments ...string) string {
	escaped := make([]any, len(segments))
	for i, segment := range segments {
		escaped[i] = url.PathEscape(segment)
	}
	return fmt.Sprintf(format, escaped...)
}

// Client calls one service. It is safe for concurrent use, and its errors are
// fit to show: they hold no URL or credential.
type Client struct {
	service Service
	host    string
	http    *resty.Client
	limits  *limits
	secrets []string
}

// New checks the service's URL. It makes no connection.
func New(service Service) (*Client, error) {
	base, err := url.Parse(service.URL)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" {
		return nil, errors.New("url must look like https://host or http://host:port/path")
	}
	host := strings.TrimSuffix(strings.ToLower(base.Hostname()), ".")
	if service.Domain != "" && base.Scheme != "https" && strings.HasSuffix("."+host, "."+service.Domain) {
		return nil, errors.New("url must start with https://, or the credentials would be sent unencrypted")
	}
	c := &Client{
		service: service, host: host, limits: newLimits(service.Limits, service.TakesOrders), secrets: secretsOf(base),
	}
	c.http = Plain().SetAllowGetMethodPayload(true).SetHeaders(service.Header).
		SetPreRequestHook(func(_ *resty.Client, request *http.Request) error {
			request.Header.Del("Idempotency-Key")
			request.Header.Del("X-Idempotency-Key")
			return nil
		})
	if transport, err := c.http.Transport(); err == nil && service.Network != "" {
		transport.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, service.Network, address)
		}
	}
	c.http.QueryParam, base.RawQuery, base.Fragment = base.Query(), "", ""
	c.http.SetBaseURL(base.String())
	return c, nil
}

// Plain returns a client that follows no redirect, resends no write and logs nothing.
func Plain() *resty.Client {
	// HTTP/2 resends any method after some stream errors. HTTP/1 resends only a
	// request that it wrote no byte of, a GET, or one with an idempotency key.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, Protocols: &protocols, IdleConnTimeout: idleTimeout, MaxIdleConnsPerHost: 16,
		TLSHandshakeTimeout: ReadTimeout,
	}
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return resty.NewWithClient(&http.Client{Transport: transport, CheckRedirect: noRedirects}).
		SetLogger(discardLogger{}).SetHeader("User-Agent", "tickside")
}

// Host is the name in the service's URL, in lower case and with no final dot.
func (c *Client) Host() string { return c.host }

// Release drops idle connections. The next call makes a new one.
func (c *Client) Release() { c.http.GetClient().CloseIdleConnections() }

// Get reads a path of the default class.
func Get[Out any](ctx context.Context, c *Client, path string, query url.Values) (out Out, err error) {
	_, err = c.Read(ctx, Request{Path: path, Query: query}, &out)
	return out, err
}

// Read sends a request that changes nothing, and decodes the JSON reply into out
// unless that is nil. It tries again after a lost connection, a 5xx or a 429.
//
// It fails with the code that Explain gave; else with api.NotFound for a 404
// that Explain recognised; else with api.BrokerUnavailable. A cancelled ctx
// gives its own error.
func (c *Client) Read(ctx context.Context, request Request, out any) (Reply, error) {
	limited, cancel := context.WithTimeout(ctx, cmp.Or(request.Timeout, ReadTimeout))
	defer cancel()
	var reply Reply
	var failed *failure
	for attempt, backoff := 1, firstBackoff; ; attempt, backoff = attempt+1, 3*backoff {
		// A retry that a rate limit holds back says less than the answer before it.
		if answer, problem := c.send(limited, request, out, false); failed == nil || problem == nil || !problem.unsent {
			reply, failed = answer, problem
		} else {
			failed.retryable = false
		}
		switch {
		case failed == nil:
			return reply, nil
		case failed.retryable && attempt < readAttempts && pause(limited, backoff+rand.N(backoff)):
			continue
		case errors.Is(ctx.Err(), context.Canceled):
			return reply, api.AsError(ctx.Err())
		}
		return reply, failed.readError()
	}
}

// Write sends a request at most once, and decodes the JSON reply into out unless
// that is nil. Its errors are those that broker.Writer demands:
//
//   - api.BrokerUnavailable: it was never sent, or was turned away with 401 or 429.
//   - api.BrokerRejected: a 4xx that Explain recognised, or Explain said so.
//   - api.OutcomeUnknown: all else, such as a time-out, a 5xx or an HTML page.
//
// Once a write has succeeded, pass any later error of the same operation through broker.AfterWrite.
func (c *Client) Write(ctx context.Context, request Request, out any) (Reply, error) {
	switch request.Method {
	case http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete:
	default:
		return Reply{}, api.Errorf(api.Unsupported, "%s: a write cannot use the method %q, which may be resent",
			c.service.Name, request.Method)
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(request.Timeout, writeTimeout))
	defer cancel()
	reply, failed := c.send(ctx, request, out, true)
	if failed != nil {
		return reply, failed.writeError()
	}
	return reply, nil
}

// send makes one attempt.
func (c *Client) send(ctx context.Context, request Request, out any, write bool) (reply Reply, failed *failure) {
	secrets := c.secrets
	defer func() {
		if failed != nil {
			failed.message = c.service.Name + " " + Redact(failed.message, secrets...) + failed.advice
		}
	}()
	call, err := c.prepare(request)
	if err != nil {
		return reply, notSent("was not asked: %v", err)
	}
	if err := c.limits.wait(ctx, request.Class, max(request.Weight, 1), write); err != nil {
		return reply, notSent("was not asked: %v", err)
	}
	defer c.limits.done(request.Class)
	if c.service.Credentials != nil {
		credentials, err := c.service.Credentials()
		if err != nil {
			return reply, notSent("was not asked: %v", err)
		}
		call.SetHeaders(credentials)
		secrets = append(secretsIn(credentials), secrets...)
	}

	if request.TrailingSlash {
		request.Path += "/"
	}
	if write && lease.Lost(ctx) {
		return reply, notSent("was not asked: %s", lease.LostReason)
	}
	var connected atomic.Bool
	call.SetContext(httptrace.WithClientTrace(ctx,
		&httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}))
	defer func() { c.record(request, reply, secrets) }()
	response, err := call.Execute(cmp.Or(request.Method, http.MethodGet), request.Path)
	if err != nil {
		return reply, transportFailure(err, connected.Load())
	}
	reply = Reply{Status: response.StatusCode(), Header: response.Header(), Body: response.Body()}
	if failed := c.classify(reply, request.Class); failed != nil {
		return reply, failed
	}
	if out != nil {
		if err := json.Unmarshal(reply.Body, out); err != nil {
			return reply, &failure{
				code: api.OutcomeUnknown, message: "sent a reply that cannot be read: " + err.Error(),
			}
		}
	}
	return reply, nil
}

func (c *Client) prepare(request Request) (*resty.Request, error) {
	// With an empty id, DELETE /positions/{id} would name every position.
	if path := request.Path + "/"; path[0] != '/' || strings.Contains(path, "//") || strings.Contains(path, "/./") ||
		strings.Contains(path, "/../") {
		return nil, errors.New("a symbol or id is empty, or only dots")
	}
	call := c.http.R().SetQueryParamsFromValues(request.Query).SetResponseBodyLimit(cmp.Or(request.MaxBytes,
		replyBytes))
	switch {
	case request.JSON != nil:
		body, err := json.Marshal(request.JSON)
		if err != nil {
			return nil, err
		}
		call.SetHeader("Content-Type", "application/json").SetBody(body)
	case request.Form != nil:
		call.SetFormDataFromValues(request.Form)
	}
	return call, nil
}

// pause sleeps, unless that would outlast ctx. It reports whether it did.
func pause(ctx context.Context, length time.Duration) bool {
	if length <= 0 {
		return true
	}
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < length {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// discardLogger stands in for resty's logger, which prints URLs.
type discardLogger struct{}

func (discardLogger) Errorf(string, ...any) {}
func (discardLogger) Warnf(string, ...any)  {}
func (discardLogger) Debugf(string, ...any) {}

package httpclient_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

type receipt struct{ ID int }

func newServer(t *testing.T) *upstreamtest.Server {
	return upstreamtest.NewServer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		upstreamtest.JSON(w, http.StatusOK, receipt{7})
	}))
}

func newClient(t *testing.T, service httpclient.Service) *httpclient.Client {
	t.Helper()
	service.Name, service.Renew = "Acme", "log in again"
	service.Explain = func(reply httpclient.Reply) *httpclient.Fault {
		var body struct {
			Error string
			Code  api.Code
		}
		if json.Unmarshal(reply.Body, &body) != nil || body.Error == "" {
			return nil
		}
		return &httpclient.Fault{Reason: body.Error, Code: body.Code}
	}
	client, err := httpclient.New(service)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Release)
	return client
}

func wantError(t *testing.T, err error, code api.Code, text string) {
	t.Helper()
	if !api.HasCode(err, code) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %#v, want %s with %q", err, code, text)
	}
}

var post = httpclient.Request{Method: http.MethodPost, Path: "/orders", JSON: receipt{1}}

func TestFailuresAreClassified(t *testing.T) {
	answer := upstreamtest.Answer
	for name, c := range map[string]struct {
		fault       upstreamtest.Fault
		write, read api.Code
		text        string
		reads       int
	}{
		"lost reply":  {upstreamtest.DropReply, api.OutcomeUnknown, api.BrokerUnavailable, "cut off", 3},
		"500":         {answer(500, `{"error":"oops"}`), api.OutcomeUnknown, api.BrokerUnavailable, "oops", 3},
		"502 page":    {upstreamtest.HTMLPage(502), api.OutcomeUnknown, api.BrokerUnavailable, "web page", 3},
		"403 page":    {upstreamtest.HTMLPage(403), api.OutcomeUnknown, api.BrokerUnavailable, "web page", 1},
		"404 page":    {upstreamtest.HTMLPage(404), api.OutcomeUnknown, api.BrokerUnavailable, "web page", 1},
		"200 page":    {upstreamtest.HTMLPage(200), api.OutcomeUnknown, api.BrokerUnavailable, "web page", 1},
		"broken JSON": {answer(200, `{"id":`), api.OutcomeUnknown, api.BrokerUnavailable, "cannot be read", 1},
		"redirect": {
			answer(307, "", "Location", "/elsewhere"), api.OutcomeUnknown, api.BrokerUnavailable, "307", 1,
		},
		"408": {answer(408, `{"error":"slow"}`), api.OutcomeUnknown, api.BrokerUnavailable, "slow", 1},
		"refusal": {
			answer(400, `{"error":"no\u001b\n money"}`), api.BrokerRejected, api.BrokerUnavailable, "no money", 1,
		},
		"refusal in 200": {
			answer(200, `{"error":"closed","code":"broker_rejected"}`), api.BrokerRejected, api.BrokerUnavailable,
			"closed", 1,
		},
		"no such order": {answer(404, `{"error":"gone"}`), api.BrokerRejected, api.NotFound, "gone", 1},
		"no such symbol": {
			answer(400, `{"error":"what","code":"unknown_symbol"}`), api.BrokerRejected, api.UnknownSymbol, "what", 1,
		},
		"401": {upstreamtest.HTMLPage(401), api.BrokerUnavailable, api.BrokerUnavailable, "log in again", 1},
		"expired token": {
			answer(403, `{"error":"old","code":"unauthorized"}`), api.BrokerUnavailable, api.BrokerUnavailable,
			"log in again", 1,
		},
		"429": {
			upstreamtest.TooManyRequests("0"), api.BrokerUnavailable, api.BrokerUnavailable, "rate limit", 3,
		},
		"too large": {
			answer(200, strings.Repeat(" ", 2000)+"{}"), api.OutcomeUnknown, api.BrokerUnavailable, "too large", 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := newServer(t)
			client := newClient(t, httpclient.Service{URL: server.URL})
			server.Always("", c.fault)
			write := post
			write.MaxBytes = 1000
			_, err := client.Write(t.Context(), write, &receipt{})
			wantError(t, err, c.write, c.text)
			_, err = client.Read(t.Context(),
				httpclient.Request{Path: "/account", MaxBytes: 1000, Timeout: time.Minute}, &receipt{})
			wantError(t, err, c.read, c.text)
			if server.Count("/orders") != 1 || server.Count("/account") != c.reads || server.Count("/elsewhere") != 0 {
				t.Errorf("received %v", server.Requests(""))
			}
		})
	}
}

func TestAWriteOnAReusedConnectionIsNotResent(t *testing.T) {
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		server := newServer(t)
		client := newClient(t, httpclient.Service{URL: server.URL, Header: map[string]string{"Idempotency-Key": "1"}})
		if _, err := httpclient.Get[receipt](t.Context(), client, "/account", nil); err != nil {
			t.Fatal(err)
		}
		server.Once(method, upstreamtest.DropReply)
		_, err := client.Write(t.Context(), httpclient.Request{Method: method, Path: "/orders"}, nil)
		if broker.NothingChanged(err) || err == nil || server.Count(method) != 1 {
			t.Errorf("%s: %v after %d requests", method, err, server.Count(method))
		}
	}
}

func TestWritesThatAreNeverSent(t *testing.T) {
	server := newServer(t)
	client := newClient(t, httpclient.Service{URL: server.URL})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := client.Write(ended, post, nil)
	wantError(t, err, api.BrokerUnavailable, "not asked")
	_, err = client.Write(t.Context(), httpclient.Request{Path: "/orders"}, nil)
	wantError(t, err, api.Unsupported, "method")
	for _, id := range []string{"", ".", ".."} {
		_, err = client.Write(t.Context(),
			httpclient.Request{Method: http.MethodDelete, Path: httpclient.Path("/positions/%s", id)}, nil)
		wantError(t, err, api.BrokerUnavailable, "empty")
	}
	tokenless := newClient(t, httpclient.Service{URL: server.URL, Credentials: func() (map[string]string, error) {
		return nil, errors.New("no token file")
	}})
	_, err = tokenless.Write(t.Context(), post, nil)
	wantError(t, err, api.BrokerUnavailable, "no token file")
	if server.Count("") != 0 {
		t.Errorf("received %v", server.Requests(""))
	}
	server.Close()
	_, err = client.Write(t.Context(), post, nil)
	wantError(t, err, api.BrokerUnavailable, "cannot be reached")
	if broker.NothingChanged(broker.AfterWrite(err)) {
		t.Error("an error after a write promises that nothing changed")
	}
}

func TestAWriteThatIsGivenUpOnIsUnknown(t *testing.T) {
	server := newServer(t)
	ctx, cancel := context.WithCancel(t.Context())
	server.Once("", func(w http.ResponseWriter, r *http.Request, run func()) {
		cancel()
		upstreamtest.Hang(w, r, run)
	})
	_, err := newClient(t, httpclient.Service{URL: server.URL}).Write(ctx, post, nil)
	wantError(t, err, api.OutcomeUnknown, "Acme")
}

func TestASilentServiceIsAnOutage(t *testing.T) {
	server := newServer(t)
	server.Always("", upstreamtest.Hang)
	_, err := newClient(t, httpclient.Service{URL: server.URL}).Read(t.Context(),
		httpclient.Request{Path: "/a", Timeout: 50 * time.Millisecond}, nil)
	wantError(t, err, api.BrokerUnavailable, "Acme")
}

func TestAReadIsRetriedAfterATransientFault(t *testing.T) {
	server := newServer(t)
	server.Once("", upstreamtest.HTMLPage(503))
	got, err := httpclient.Get[receipt](t.Context(), newClient(t, httpclient.Service{URL: server.URL}), "/account", nil)
	if err != nil || got.ID != 7 {
		t.Fatal(got, err)
	}
}

func TestRequestsArriveAsAsked(t *testing.T) {
	server, token := newServer(t), 0
	client := newClient(t, httpclient.Service{URL: server.URL + "/base/?key=k",
		Credentials: func() (map[string]string, error) {
			token++
			return map[string]string{"Authorization": fmt.Sprint(token)}, nil
		}})
	for _, request := range []httpclient.Request{
		{Path: httpclient.Path("/q/%s", "A?B#{c}"), Query: url.Values{"i": {"x y", "z"}}, JSON: receipt{1}},
		{Method: http.MethodDelete, Path: "/p", JSON: receipt{2}},
		{Method: http.MethodPut, Path: "/f", Form: url.Values{"a": {"1&2"}}},
	} {
		if _, err := client.Read(t.Context(), request, nil); err != nil {
			t.Fatal(err)
		}
		client.Release()
	}
	for i, want := range []string{
		`GET /base/q/A?B#{c} i=x+y&i=z&key=k 1 application/json {"ID":1}`,
		`DELETE /base/p key=k 2 application/json {"ID":2}`,
		`PUT /base/f key=k 3 application/x-www-form-urlencoded a=1%262`,
	} {
		r := server.Requests("")[i]
		if got := fmt.Sprintf("%s %s %s %s %s %s", r.Method, r.Path, r.Query.Encode(), r.Header.Get("Authorization"),
			r.Header.Get("Content-Type"), r.Body); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	server := newServer(t)
	client := newClient(t, httpclient.Service{
		URL: strings.Replace(server.URL, "//", "//SECRETuser:SECRETword@", 1) + "?key=SECRETquery",
		Credentials: func() (map[string]string, error) {
			return map[string]string{"Authorization": "token SECRETkey:SECRETtoken"}, nil
		},
	})
	server.Once("", upstreamtest.Answer(400,
		`{"error":"bad SECRETtoken, SECRETkey, SECRETquery, SECRETuser:SECRETword`+strings.Repeat(" long", 999)+`"}`))
	server.Once("", upstreamtest.DropRequest)
	for attempt := range 3 {
		if attempt == 2 {
			server.Close()
		}
		_, err := client.Write(t.Context(), post, nil)
		if text := fmt.Sprintf("%v %v", err, errors.Unwrap(err)); err == nil || strings.Contains(text, "SECRET") ||
			len(text) > 400 {
			t.Errorf("got %s", text)
		}
	}
	if _, err := httpclient.New(httpclient.Service{URL: "ht tp://SECRET"}); err == nil ||
		strings.Contains(err.Error(), "SECRET") {
		t.Errorf("got %v", err)
	}
}

func TestRetryAfterPausesItsClass(t *testing.T) {
	for _, header := range []string{"3600", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		server := newServer(t)
		client := newClient(t, httpclient.Service{URL: server.URL})
		server.Once("", upstreamtest.TooManyRequests(header))
		for range 2 {
			_, err := client.Read(t.Context(), httpclient.Request{Path: "/a"}, nil)
			wantError(t, err, api.BrokerUnavailable, "try again in")
		}
		_, err := client.Write(t.Context(), post, nil)
		wantError(t, err, api.BrokerUnavailable, "not asked")
		if _, err := client.Read(t.Context(), httpclient.Request{Path: "/b", Class: "other"}, nil); err != nil ||
			server.Count("") != 2 {
			t.Errorf("%v after %v", err, server.Requests(""))
		}
	}
}

func TestAGuessedPauseDoesNotHoldUpAWrite(t *testing.T) {
	server := newServer(t)
	client := newClient(t, httpclient.Service{URL: server.URL, CoolDown: time.Hour})
	server.Once("", upstreamtest.TooManyRequests(""))
	_, err := client.Read(t.Context(), httpclient.Request{Path: "/a"}, nil)
	wantError(t, err, api.BrokerUnavailable, "1h0m0s")
	if _, err := client.Write(t.Context(), post, nil); err != nil {
		t.Error(err)
	}
}

// The burst is a quarter of the limit: 20 requests, of which reads may have half, and entries another quarter.
func TestReadsAndEntriesLeaveRoomForAnExit(t *testing.T) {
	server := newServer(t)
	limits := map[httpclient.Class]httpclient.Limit{"": {Count: 80, Per: 24 * time.Hour}}
	client := newClient(t, httpclient.Service{URL: server.URL, Limits: limits, TakesOrders: true})
	for _, step := range []struct {
		level priority.Level
		total int
	}{{priority.Read, 10}, {priority.Entry, 15}, {priority.Exit, 20}} {
		var group sync.WaitGroup
		for range 30 {
			group.Go(func() {
				_, _ = client.Read(priority.With(t.Context(), step.level), httpclient.Request{Path: "/a"}, nil)
			})
		}
		group.Wait()
		if server.Count("GET") != step.total {
			t.Errorf("level %d brought the requests to %d, want %d", step.level, server.Count("GET"), step.total)
		}
	}
	_, err := client.Write(t.Context(), post, nil)
	wantError(t, err, api.BrokerUnavailable, "rate limit")
}

package client_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/client"
)

const placed = `{"orderID":"T1","status":"filled"}`

func refuse(code api.Code) http.HandlerFunc {
	return answer(code.Status(), `{"success":false,"code":"`+string(code)+`","error":"the gateway's words"}`)
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func staySilent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// script is a gateway that gives each operation's answers in turn, then repeats the last.
type script struct {
	*httptest.Server
	mutex sync.Mutex
	heard map[string][]map[string]any
}

type answers map[string][]http.HandlerFunc

func newScript(t *testing.T, answers answers) *script {
	s := &script{heard: map[string][]map[string]any{}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, api.GatewayPrefix)
		raw, _ := io.ReadAll(r.Body)
		var body map[string]any
		_ = json.Unmarshal(raw, &body)
		s.mutex.Lock()
		s.heard[name] = append(s.heard[name], body)
		turn := min(len(s.heard[name]), len(answers[name])) - 1
		s.mutex.Unlock()
		if turn < 0 {
			t.Errorf("%s was called", name)
			return
		}
		answers[name][turn](w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *script) calls(name string) []map[string]any {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.heard[name]
}

// newTestClient has time-outs that no test reaches, unless it sets its own.
func newTestClient(t *testing.T, options client.Options) *client.Client {
	t.Helper()
	options.Timeout, options.SearchFor = cmp.Or(options.Timeout, time.Minute), cmp.Or(options.SearchFor, time.Minute)
	return newClient(t, options)
}

func newOrder() *api.OrderRequest {
	return &api.OrderRequest{Symbol: "X", Side: api.Buy, Size: api.Size{Quantity: new(decimal.NewFromInt(1))}}
}

func wantFailure(t *testing.T, err error, code api.Code, words ...string) {
	t.Helper()
	if !api.HasCode(err, code) {
		t.Fatalf("want %s, got %#v", code, err)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q is missing from: %v", word, err)
		}
	}
}

func TestALostReplyIsLookedUpAndNeverResent(t *testing.T) {
	for name, loss := range map[string]http.HandlerFunc{
		"a reset": hangUp, "a time-out": staySilent, "a proxy's page": answer(502, "<html>Bad Gateway"),
		"a proxy's JSON": answer(504, `{"code":"upstream_timeout"}`), "garbage": answer(200, "{\x00"),
		"no body":        answer(200, ""),
		"another object": answer(200, `{"ok":true}`), "a fault midway": refuse(api.Internal),
		"the gateway's time-out": refuse(api.Timeout),
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, r.URL.Path, http.StatusTemporaryRedirect)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScript(t, answers{
				"get_status":  {answer(200, `{"version":"1","brokers":"up"}`)},
				"place_order": {loss},
				// More outages than open the breaker, and answers that prove nothing.
				"find_order": {
					hangUp,
					hangUp,
					hangUp,
					hangUp,
					refuse(api.NotFound),
					refuse(api.StoreUnavailable),
					answer(200, "{}"),
					answer(200, placed),
				},
			})
			gateway, order := newTestClient(t, client.Options{URL: s.URL, Timeout: 2 * time.Second}), newOrder()
			_ = gateway.Probe(t.Context()) // leaves a pooled connection, on which net/http might resend
			if reply, err := client.Forward(
				t.Context(),
				gateway,
				api.PlaceOrder.Spec,
				order,
			); err != nil ||
				string(reply) != placed {
				t.Fatalf("got %s, %v", reply, err)
			}
			sent, asked := s.calls("place_order"), s.calls("find_order")[0]
			if len(sent) != 1 || !order.Generated() || sent[0]["clientOrderID"] != order.ClientOrderID {
				t.Errorf("want it sent once with a generated id, got %v", sent)
			}
			if asked["clientOrderID"] != order.ClientOrderID || asked["fingerprint"] != order.Fingerprint() {
				t.Errorf("it looked for %v", asked)
			}
		})
	}
}

func TestRepliesThatAreFoundDoNotOpenTheBreaker(t *testing.T) {
	s := newScript(t, answers{"place_order": {hangUp}, "find_order": {answer(200, placed)}})
	gateway := newTestClient(t, client.Options{URL: s.URL})
	for range 6 {
		if _, err := client.Forward(t.Context(), gateway, api.PlaceOrder.Spec, newOrder()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestALostRefusalIsFoundToo(t *testing.T) {
	s := newScript(t, answers{"place_order": {hangUp}, "find_order": {
		answer(
			422,
			`{"code":"risk_rejected","error":"too big","mode":"paper","orderID":"T1",`+
				`"violations":[{"rule":"maxRiskPct","message":"3%"}]}`,
		),
	}})
	_, err := client.Forward(t.Context(), newTestClient(t, client.Options{URL: s.URL}), api.PlaceOrder.Spec, newOrder())
	wantFailure(t, err, api.RiskRejected)
	if failure := api.AsError(err); failure.InFull() != "too big\nmaxRiskPct: 3%\nmode: paper\norderID: T1" {
		t.Errorf("got %q", failure.InFull())
	}
}

func TestAnUnknownOutcomeNamesTheIDToRetryWith(t *testing.T) {
	for name, script := range map[string]answers{
		"never found":         {"close_position": {hangUp}, "find_order": {refuse(api.NotFound)}},
		"never reached":       {"close_position": {hangUp}, "find_order": {staySilent}},
		"said by the gateway": {"close_position": {refuse(api.OutcomeUnknown)}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript(t, script)
			request := &api.CloseRequest{PositionRef: api.PositionRef{Symbol: "X"}}
			_, err := client.Forward(
				t.Context(),
				newTestClient(t, client.Options{URL: s.URL, SearchFor: 250 * time.Millisecond}),
				api.ClosePosition.Spec,
				request,
			)
			id := s.calls("close_position")[0]["clientOrderID"].(string)
			wantFailure(t, err, api.OutcomeUnknown, `clientOrderID "`+id, "Retry")
			if failure := api.AsError(err); failure.ClientOrderID != id || len(s.calls("close_position")) != 1 {
				t.Errorf("got %+v after %d calls", failure, len(s.calls("close_position")))
			}
		})
	}
}

func TestACallerWhoLeavesMidwayIsNotToldThatItFailed(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := newScript(t, answers{"place_order": {func(w http.ResponseWriter, r *http.Request) {
		cancel()
		staySilent(w, r)
	}}})
	_, err := client.Forward(ctx, newTestClient(t, client.Options{URL: s.URL}), api.PlaceOrder.Spec, newOrder())
	wantFailure(t, err, api.OutcomeUnknown, "auto-")
}

func TestAnEmbeddedGatewayThatIsSlowIsAskedToo(t *testing.T) {
	s := newScript(t, answers{"place_order": {staySilent}, "find_order": {answer(200, placed)}})
	gateway := newTestClient(t, client.Options{Handler: s.Config.Handler, Timeout: 20 * time.Millisecond})
	if reply, err := client.Forward(t.Context(), gateway, api.PlaceOrder.Spec, newOrder()); string(reply) != placed {
		t.Errorf("got %s, %v", reply, err)
	}
}

func TestALostReplyWithNoIDNamesTheToolToCheckWith(t *testing.T) {
	s := newScript(
		t,
		answers{"modify_position": {hangUp}, "halt_trading": {answer(503, "busy")}, "draw_on_chart": {hangUp}},
	)
	gateway := newTestClient(t, client.Options{URL: s.URL})
	_, err := client.Forward(t.Context(), gateway, api.ModifyPosition.Spec, &api.ModifyPositionRequest{})
	wantFailure(t, err, api.OutcomeUnknown, "get_positions")
	_, err = client.Forward(t.Context(), gateway, api.HaltTrading.Spec, &api.HaltRequest{})
	wantFailure(t, err, api.OutcomeUnknown, "system_status")
	_, err = client.Forward(t.Context(), gateway, api.DrawOnChart.Spec, &api.DrawingChange{})
	wantFailure(t, err, api.OutcomeUnknown, "get_workspace")
	if len(s.calls("modify_position")) != 1 || len(s.calls("halt_trading")) != 1 {
		t.Error("a write was resent")
	}
}

func TestTheGatewaysVerdictIsFinal(t *testing.T) {
	for code, status := range map[api.Code]int{api.RiskRejected: 422, api.BrokerUnavailable: 502, api.NotFound: 404,
		"market_closed": 409} {
		s := newScript(t, answers{"place_order": {answer(status, `{"code":"`+string(code)+`","error":"no"}`)}})
		_, err := client.Forward(
			t.Context(),
			newTestClient(t, client.Options{URL: s.URL}),
			api.PlaceOrder.Spec,
			newOrder(),
		)
		wantFailure(t, err, code)
	}
}

func TestWhatWasNeverSentIsSaidToBe(t *testing.T) {
	place := func(gateway *client.Client, words string) {
		t.Helper()
		_, err := client.Forward(t.Context(), gateway, api.PlaceOrder.Spec, newOrder())
		wantFailure(t, err, api.GatewayUnavailable, words)
		if strings.Count(err.Error(), "sent nothing") != 1 {
			t.Errorf("got %v", err)
		}
	}
	s := newScript(
		t,
		answers{
			"get_status":  {answer(200, `{"version":"1","brokers":"up"}`)},
			"place_order": {refuse(api.Unauthorized)},
		},
	)
	place(newTestClient(t, client.Options{URL: s.URL}), "refused the token")
	place(
		newTestClient(
			t,
			client.Options{URL: s.URL, Token: func() (string, error) { return "", errors.New("no such file") }},
		),
		"no such file",
	)

	gateway := newTestClient(t, client.Options{URL: s.URL})
	if err := gateway.Probe(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.Close()
	for range 5 { // first failed dials, then an open breaker
		place(gateway, "unreachable")
	}
}

// A host that restarts closes nothing: its old connections fail only once they are written to.
func TestAWriteNeverTrustsAnOldConnection(t *testing.T) {
	var seen sync.Map
	onlyOnce := func(reply string) []http.HandlerFunc {
		return []http.HandlerFunc{func(w http.ResponseWriter, r *http.Request) {
			if _, old := seen.LoadOrStore(r.RemoteAddr, true); old {
				hangUp(w, r)
			}
			answer(200, reply)(w, r)
		}}
	}
	s := newScript(
		t,
		answers{"get_status": onlyOnce(`{"version":"1","brokers":"up"}`), "place_order": onlyOnce(placed)},
	)
	gateway := newTestClient(t, client.Options{URL: s.URL, SearchFor: time.Millisecond})
	_ = gateway.Probe(t.Context())
	for range 2 {
		if _, err := client.Forward(t.Context(), gateway, api.PlaceOrder.Spec, newOrder()); err != nil {
			t.Fatal(err)
		}
	}
}
